// Groups riders who crowd one another, on a honeycomb that is fixed to the ground so that panning regroups nobody.
import type { Camera } from "./camera";
import type { Look, Rider } from "./fleet";

export interface Cluster extends Record<Look, number> {
  x: number;
  y: number;
  size: number;
}

export interface Groups {
  singles: Rider[];
  clusters: Cluster[];
}

/** The pixels between cells, at a whole or half zoom. */
export const spacing = 76;

/** The fewest riders in a cell who become a cluster. At street level, nobody does. */
function crowd(zoom: number): number {
  if (zoom < 11.5) return 3;
  return zoom < 16 ? 9 : Number.POSITIVE_INFINITY;
}

export function cluster(riders: Rider[], { zoom }: Camera): Groups {
  const width = spacing / (512 * 2 ** (Math.floor(zoom * 2) / 2));
  const height = (width * Math.sqrt(3)) / 2;
  const cells = new Map<number, { x: number; y: number; riders: Rider[] }>();
  for (const rider of riders) {
    const row = Math.round(rider.y / height);
    const shift = (row % 2) / 2;
    const column = Math.round(rider.x / width - shift);
    const key = row * 2 ** 26 + column;
    const cell = cells.get(key);
    if (cell) cell.riders.push(rider);
    else cells.set(key, { x: (column + shift) * width, y: row * height, riders: [rider] });
  }
  const singles: Rider[][] = [];
  const clusters: Cluster[] = [];
  for (const cell of cells.values()) {
    const size = cell.riders.length;
    if (size < crowd(zoom)) {
      singles.push(cell.riders);
      continue;
    }
    const sum: Cluster = { x: 0, y: 0, size, free: 0, busy: 0, stale: 0 };
    for (const rider of cell.riders) {
      sum.x += rider.x / size;
      sum.y += rider.y / size;
      sum[rider.look]++;
    }
    // It stands among its riders, but never so near the cell's edge that it covers a neighbour.
    const near = (at: number, centre: number) => centre + Math.min(Math.max(at - centre, -width / 7), width / 7);
    clusters.push({ ...sum, x: near(sum.x, cell.x), y: near(sum.y, cell.y) });
  }
  return { singles: singles.flat(), clusters };
}

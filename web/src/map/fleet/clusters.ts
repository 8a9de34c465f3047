// Groups riders who crowd one another, on a honeycomb that is fixed to the ground so that panning regroups nobody.
import type { Camera } from "./camera";
import type { Look, Rider } from "./fleet";

/** It stands at the middle of its riders. */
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

export const clusterRadius = (size: number): number => Math.min(12 + 3.6 * Math.log10(size), 24);

/** The fewest riders in a cell who become a cluster. At street level, nobody does. */
function crowd(zoom: number): number {
  if (zoom < 11.5) return 3;
  return zoom < 16 ? 9 : Number.POSITIVE_INFINITY;
}

export function cluster(riders: Rider[], { zoom, scale }: Camera): Groups {
  const cells = honeycomb(riders, spacing / (512 * 2 ** (Math.floor(zoom * 2) / 2)));
  const groups: Groups = { singles: [], clusters: [] };
  // A cluster takes in whatever it would cover.
  const covering = ({ x, y }: Rider | Cluster, radius: number) =>
    groups.clusters.find((other) => Math.hypot(other.x - x, other.y - y) * scale < clusterRadius(other.size) + radius);
  for (const cell of cells.filter((cell) => cell.length >= crowd(zoom))) {
    const own = join({ x: 0, y: 0, size: 0, free: 0, busy: 0, stale: 0 }, cell);
    const neighbour = covering(own, clusterRadius(own.size));
    if (neighbour) join(neighbour, cell);
    else groups.clusters.push(own);
  }
  for (const rider of cells.filter((cell) => cell.length < crowd(zoom)).flat()) {
    const over = covering(rider, 3);
    if (over) join(over, [rider]);
    else groups.singles.push(rider);
  }
  return groups;
}

function honeycomb(riders: Rider[], width: number): Rider[][] {
  const cells = new Map<number, Rider[]>();
  for (const rider of riders) {
    const row = Math.round(rider.y / ((width * Math.sqrt(3)) / 2));
    const key = row * 2 ** 26 + Math.round(rider.x / width - (row % 2) / 2);
    const cell = cells.get(key);
    if (cell) cell.push(rider);
    else cells.set(key, [rider]);
  }
  return [...cells.values()];
}

function join(cluster: Cluster, riders: Rider[]): Cluster {
  for (const rider of riders) {
    cluster.size++;
    cluster.x += (rider.x - cluster.x) / cluster.size;
    cluster.y += (rider.y - cluster.y) / cluster.size;
    cluster[rider.look]++;
  }
  return cluster;
}

// Geometry at the scale of a city, where the earth is flat.
import type { Place } from "../shared/wire";

/** Longitude and latitude, as GeoJSON has them. */
export type Point = [number, number];
export type Line = [Point, ...Point[]];

const metresPerDegree = 111_195;

export function pointOf({ lon, lat }: Place): Point {
  return [lon, lat];
}

export function endOf(line: Line): Point {
  return line[line.length - 1] as Point;
}

/** Metres east and north. */
function offset(from: Point, to: Point): [number, number] {
  return [(to[0] - from[0]) * metresPerDegree * Math.cos((from[1] * Math.PI) / 180), (to[1] - from[1]) * metresPerDegree];
}

export function distance(a: Point, b: Point): number {
  return Math.hypot(...offset(a, b));
}

/** Degrees clockwise from north. */
export function bearing(from: Point, to: Point): number {
  return (Math.atan2(...offset(from, to)) * 180) / Math.PI;
}

function between(a: Point, b: Point, share: number): Point {
  return [a[0] + (b[0] - a[0]) * share, a[1] + (b[1] - a[1]) * share];
}

function segments(line: Line): [Point, Point][] {
  return line.slice(1).map((to, i) => [line[i] as Point, to]);
}

export function length(line: Line): number {
  return segments(line).reduce((sum, [a, b]) => sum + distance(a, b), 0);
}

/** Cuts a line in two, so many metres from its start. */
export function cut(line: Line, metres: number): { passed: Line; ahead: Line } {
  for (const [i, [a, b]] of segments(line).entries()) {
    const span = distance(a, b);
    if (metres < span) {
      const at = between(a, b, metres / span);
      return { passed: [line[0], ...line.slice(1, i + 1), at], ahead: [at, ...line.slice(i + 1)] };
    }
    metres -= span;
  }
  return { passed: line, ahead: [endOf(line)] };
}

/**
 * How many metres along a line a point lies, if it is within `tolerance` metres of it. Where the line passes twice, as
 * on the two sides of a divided road, the later pass must be clearly the nearer.
 */
export function locate(line: Line, point: Point, tolerance: number): number | undefined {
  let [best, lowest, start] = [undefined as number | undefined, Infinity, 0];
  for (const [a, b] of segments([...line, endOf(line)])) {
    const [[x, y], [px, py], span] = [offset(a, b), offset(a, point), distance(a, b)];
    const share = span && Math.max(0, Math.min(1, (px * x + py * y) / span ** 2));
    const [off, along] = [Math.hypot(px - x * share, py - y * share), start + span * share];
    if (off <= tolerance && off + along / 10 < lowest) [best, lowest] = [along, off + along / 10];
    start += span;
  }
  return best;
}

/** A bow from one point to another, which nobody would take for a road. */
export function arc(from: Point, to: Point): Point[] {
  const [east, north] = offset(from, to);
  const lift = (Math.sign(east) || 1) / 5 / metresPerDegree;
  const [lon, lat] = between(from, to, 0.5);
  const top: Point = [lon - (north * lift) / Math.cos((lat * Math.PI) / 180), lat + east * lift];
  return Array.from({ length: 33 }, (_, i) => between(between(from, top, i / 32), between(top, to, i / 32), i / 32));
}

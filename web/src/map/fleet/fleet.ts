// The riders in the subscribed cells, and where each is in their glide from one fix to the next.
import { MercatorCoordinate } from "maplibre-gl";
import { freshFor } from "../../shared/wire";
import type { Mark } from "./batch";

export const looks = ["free", "busy", "stale"] as const;
export type Look = (typeof looks)[number];

/** Batches come once a second, so a glide outlasts its fixes' interval by about that, and seldom stops before the next. */
const slack = 900;
const longestGlide = 6000;
/** About a kilometre, in widths of the world. A longer step is a jump, not a ride. */
const longestStep = 1 / 40_000;
/** A rider who has left one cell has this long to turn up in another, which comes in a message of its own. */
const grace = 1500;

const stillness = matchMedia("(prefers-reduced-motion: reduce)");

/** Places are Mercator's, from 0 to 1. `ts` is the server's time, and other times are the page's. */
export class Rider {
  x = Number.NaN;
  y = Number.NaN;
  /** The glide that ends at x and y, in distance a millisecond. */
  vx = 0;
  vy = 0;
  arrives = 0;
  ts = 0;
  busy = false;
  look: Look = "stale";
  cells = 0;
  leftAt = 0;

  constructor(readonly id: string) {}

  xAt(time: number): number {
    return this.x - this.vx * Math.max(0, this.arrives - time);
  }

  yAt(time: number): number {
    return this.y - this.vy * Math.max(0, this.arrives - time);
  }
}

export class Fleet {
  readonly riders = new Map<string, Rider>();
  #glides = !stillness.matches;

  enter(mark: Mark): void {
    const rider = this.riders.get(mark.id) ?? new Rider(mark.id);
    this.riders.set(mark.id, rider);
    rider.cells++;
    this.move(mark);
  }

  move(mark: Mark): void {
    const rider = this.riders.get(mark.id) as Rider;
    const { x, y } = MercatorCoordinate.fromLngLat({ lng: mark.lon / 1e6, lat: mark.lat / 1e6 });
    if (x !== rider.x || y !== rider.y) {
      const time = performance.now();
      const [dx, dy] = [x - rider.xAt(time), y - rider.yAt(time)];
      const glides = Math.hypot(dx, dy) < longestStep && this.#glides;
      const takes = Math.min(Math.abs(mark.ts - rider.ts) + slack, longestGlide);
      rider.vx = glides ? dx / takes : 0;
      rider.vy = glides ? dy / takes : 0;
      rider.arrives = glides ? time + takes : 0;
      rider.x = x;
      rider.y = y;
    }
    rider.ts = mark.ts;
    rider.busy = mark.busy;
  }

  leave(mark: Mark): void {
    const rider = this.riders.get(mark.id) as Rider;
    rider.cells--;
    rider.leftAt = performance.now();
  }

  /** Forgets those who have left, and decides how the others look. */
  review(serverTime: number): void {
    const time = performance.now();
    this.#glides = !stillness.matches;
    for (const rider of this.riders.values()) {
      if (!rider.cells && time - rider.leftAt > grace) this.riders.delete(rider.id);
      rider.look = serverTime - rider.ts >= freshFor ? "stale" : rider.busy ? "busy" : "free";
    }
  }
}

import { type Fix, freshFor } from "../shared/wire";
import { cut, endOf, type Line, length, locate, pointOf } from "./line";

/** A fix this many metres from the route is on it; a coarse one may be twice as far. */
const onRoute = 25;
/** The longest glide, in milliseconds, which is also the most that the marker lags. */
const longestGlide = 6000;

/** Where one rider's marker is drawn at each moment. It glides to the latest fix, along the route if it can, and never past it. */
export class Ride {
  /** The road from the latest fix to the next stop, while the rider keeps to it. */
  route?: Line;
  /** The route that the rider has left. It is drawn until the server has answered, so that the line does not blink. */
  formerRoute?: Line;
  private glide: Line;
  private start = 0;
  private duration = 0;

  constructor(public fix: Fix) {
    this.glide = [pointOf(fix)];
  }

  /** What is left of the glide. It starts at the marker. */
  remaining(time: number): Line {
    const share = (time - this.start) / this.duration;
    return share < 1 ? cut(this.glide, Math.max(0, share) * length(this.glide)).ahead : [endOf(this.glide)];
  }

  moveTo(fix: Fix, time: number, smoothly: boolean): void {
    const [left, gap] = [this.remaining(time), fix.ts - this.fix.ts];
    this.fix = fix;
    const parts = this.route && this.split(this.route);
    if (this.route && !parts) this.formerRoute = this.route;
    this.route = parts?.ahead;
    this.glide = parts ? [...left, ...parts.passed] : [...left, pointOf(fix)];
    this.start = time;
    // A little longer than the gap, so that the marker is still moving when the next fix comes. After a silence, nobody
    // knows which way the rider went.
    this.duration = smoothly && gap < freshFor ? Math.min(gap * 1.1, longestGlide) : 0;
  }

  /** Takes a new route, or none. The rider may have moved on since it was made, or may be in a yard some way from its start. */
  follow(route?: Line): void {
    this.route = route && (this.split(route)?.ahead ?? [pointOf(this.fix), ...route]);
    this.formerRoute = undefined;
  }

  private split(route: Line): ReturnType<typeof cut> | undefined {
    const along = locate(route, pointOf(this.fix), Math.min(Math.max(onRoute, this.fix.acc ?? 0), 2 * onRoute));
    return along === undefined ? undefined : cut(route, along);
  }
}

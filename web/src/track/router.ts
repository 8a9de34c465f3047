import type { Line } from "./line";
import type { Link } from "./link";

/** Milliseconds from an answer to the next request: after a route, and after none. */
const pause = { found: 3000, none: 8000 };

/** Asks the server for the road ahead, one request at a time, and seldom. */
export class Router {
  private quietUntil = 0;
  private askedAbout = "";

  constructor(private link: Link) {}

  /** Whether the pause is over, and the answer could differ from the last. */
  mayAsk(situation: string): boolean {
    return performance.now() >= this.quietUntil && situation !== this.askedAbout;
  }

  async ask(situation: string): Promise<Line | undefined> {
    [this.quietUntil, this.askedAbout] = [Infinity, situation];
    const route = await this.fetch().catch(() => undefined);
    this.quietUntil = performance.now() + (route ? pause.found : pause.none);
    return route;
  }

  private async fetch(): Promise<Line | undefined> {
    const answer = await fetch(`v1/orders/${encodeURIComponent(this.link.order)}/route`, {
      headers: { authorization: `Bearer ${this.link.key}` },
      cache: "no-store",
      signal: AbortSignal.timeout(15_000),
    });
    if (answer.status !== 200) return undefined;
    const { coordinates } = (await answer.json()).geometry;
    return coordinates.length ? coordinates : undefined;
  }
}

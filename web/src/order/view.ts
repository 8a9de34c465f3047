// Which screen is shown is in the address's fragment, so that Back and a reload work.
import { Store, useStore } from "../shared/store";
import type { Place } from "../shared/wire";

/** `at` is a LAT,LON that a link suggests as the address. */
export type View = Partial<Record<"address" | "restaurant" | "basket" | "rescue" | "order" | "at", string>>;

const read = (): View => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
const visited = new Store(read());
addEventListener("hashchange", () => {
  visited.set(read());
  scrollTo(0, 0);
});

export const useView = (): View => useStore(visited);
export const href = (view: View): string => `#${new URLSearchParams(view)}`;

/** Goes to a screen in place of this one. */
export function replace(view: View): void {
  history.replaceState(null, "", href(view));
  visited.set(view);
}

export const written = ({ lat, lon }: Place): string => `${lat.toFixed(5)}, ${lon.toFixed(5)}`;

export function readPlace(text = ""): Place | undefined {
  const [, lat, lon] = text.match(/^[\s(]*(-?\d+(?:\.\d+)?)[,;\s]+(-?\d+(?:\.\d+)?)[\s)]*$/)?.map(Number) ?? [];
  return lat !== undefined && lon !== undefined && Math.abs(lat) <= 85 && Math.abs(lon) <= 180 ? { lat, lon } : undefined;
}

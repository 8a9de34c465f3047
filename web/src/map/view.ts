// What the page shows is all in the address's fragment, so any view can be bookmarked or sent to a colleague.
import { Store, useStore } from "../shared/store";
import type { Place } from "../shared/wire";

const names = ["list", "order", "rider", "tab", "from", "to", "t", "audit", "zone", "features", "at"] as const;

/** `at` is the map's zoom/lat/lon. `from`, `to` and `t` are a history's range and its slider, in epoch milliseconds. */
export type View = Partial<Record<(typeof names)[number], string>>;

function read(): View {
  const params = new URLSearchParams(location.hash.slice(1));
  return Object.fromEntries(names.flatMap((name) => (params.get(name) ? [[name, params.get(name)]] : [])));
}

/** The view as it was last navigated to. */
export const visited = new Store(read());
export const useView = (): View => useStore(visited);

addEventListener("hashchange", () => visited.set(read()));

/** The link to a view, beside the list that is open now. */
export function href(view: View): string {
  const whole = { list: visited.value.list, ...view };
  const params = new URLSearchParams(names.flatMap((name) => (whole[name] ? [[name, whole[name]]] : [])));
  return `#${params.toString().replaceAll("%2F", "/")}`;
}

export function go(view: View): void {
  location.hash = href(view);
}

/** Notes in the address what is on the screen already, with no step for the Back button. */
export function amend(change: View): void {
  history.replaceState(null, "", href({ ...read(), ...change }));
}

export function parseAt({ at = "" }: View): { zoom: number; center: Place } | undefined {
  const [zoom = Number.NaN, lat = Number.NaN, lon = Number.NaN] = at.split("/").map(Number.parseFloat);
  return zoom >= -2 && zoom <= 22 && Math.abs(lat) <= 90 && Math.abs(lon) <= 180 ? { zoom, center: { lat, lon } } : undefined;
}

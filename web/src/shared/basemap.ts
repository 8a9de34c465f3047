import "maplibre-gl/dist/maplibre-gl.css";
import { Map as MapLibre, type MapOptions, setWorkerUrl } from "maplibre-gl";

export interface BaseMap {
  /** Its style has loaded, so layers may be added. */
  map: MapLibre;
  /** West, south, east and north of the server's own tiles, if it has any. */
  bounds?: [number, number, number, number];
}

/** Makes a map on whichever ground the server offers. */
export async function createMap(container: HTMLElement, options: Partial<MapOptions>): Promise<BaseMap> {
  setWorkerUrl(new URL("assets/worker.js", location.href).href);
  const map = new MapLibre({
    container,
    style: { version: 8, sources: {}, layers: [{ id: "ground", type: "background", paint: { "background-color": "#f4f1ec" } }] },
    ...options,
  });
  await map.once("load");
  return { map };
}

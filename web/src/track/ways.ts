// The lines on the map. A solid one is the road ahead, and dots join two places when the road is not known.
import type { GeoJSONSource, Map as MapLibre } from "maplibre-gl";
import type { Order } from "../shared/wire";
import { nextStop } from "./delivery";
import { arc, endOf, type Line, type Point, pointOf } from "./line";
import type { Ride } from "./ride";

export function addWays(map: MapLibre): void {
  const colour = (name: string) => getComputedStyle(document.body).getPropertyValue(name).trim();
  const line = { type: "line", layout: { "line-cap": "round", "line-join": "round" } } as const;
  for (const id of ["way-road", "way-dots"]) {
    map.addSource(id, { type: "geojson", data: { type: "MultiLineString", coordinates: [] } });
  }
  const dotted = { "line-color": colour("--ink-soft"), "line-width": 3, "line-dasharray": [0, 2.2] };
  map.addLayer({ ...line, id: "way-dots", source: "way-dots", paint: dotted });
  map.addLayer({ ...line, id: "way-edge", source: "way-road", paint: { "line-color": "#fff", "line-width": 9 } });
  map.addLayer({ ...line, id: "way-road", source: "way-road", paint: { "line-color": colour("--brand"), "line-width": 5 } });
}

/** `glide` is what the marker has yet to cover to reach the latest fix. */
export function drawWays(map: MapLibre, order: Order, ride?: Ride, glide?: Line): void {
  const road: Line | undefined = glide && ride?.route ? [...glide, ...ride.route] : ride?.formerRoute;
  const [pickup, dropoff] = [order.pickup, order.dropoff].map((place) => place && pointOf(place));
  const toDoor = nextStop(order) === "dropoff";
  const [stop, food] = toDoor ? [dropoff, glide?.[0] ?? pickup] : [pickup, pickup];
  const dots: Point[][] = [];
  if (road && stop) dots.push([stop, endOf(road)]);
  // Dots are laid from a line's start, so starting at the door keeps them from crawling as the rider moves.
  if (food && dropoff && !(road && toDoor)) dots.push(arc(dropoff, food));
  map.getSource<GeoJSONSource>("way-road")?.setData({ type: "MultiLineString", coordinates: road ? [road] : [] });
  map.getSource<GeoJSONSource>("way-dots")?.setData({ type: "MultiLineString", coordinates: dots });
}

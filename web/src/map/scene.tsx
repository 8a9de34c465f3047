// What a panel puts on the map, for as long as it is open.
import { type GeoJSONSource, type LayerSpecification, Marker } from "maplibre-gl";
import { type ComponentChildren, render } from "preact";
import { useEffect, useLayoutEffect, useMemo } from "preact/hooks";
import type { Place } from "../shared/wire";
import { useTools } from "./context";
import type { Emphasis } from "./fleet/overlay";
import type { Trace } from "./trace";
import { useView } from "./view";

/** Frames these places once they are known, and again after each navigation or change of `after`. */
export function useFrame(places: Place[] | undefined, after?: unknown): void {
  const { stage } = useTools();
  useEffect(() => places && stage?.frame(places), [stage, !places, after, useView()]);
}

export function useEmphasis({ rider, alone }: Emphasis): void {
  const { stage } = useTools();
  useLayoutEffect(() => {
    stage?.overlay.set({ rider, alone });
    return () => stage?.overlay.set({ rider: undefined, alone: false });
  }, [stage, rider, alone]);
}

export function Pin({ at, kind, children }: { at: Place; kind: "pickup" | "dropoff" | "cursor"; children?: ComponentChildren }) {
  const { stage } = useTools();
  const marker = useMemo(() => {
    const element = Object.assign(document.createElement("div"), { className: `pin ${kind}`, ariaHidden: "true" });
    return new Marker({ element, anchor: kind === "cursor" ? "center" : "bottom", subpixelPositioning: true });
  }, [kind]);
  useLayoutEffect(() => {
    marker.setLngLat(at);
    render(children, marker.getElement());
  });
  useLayoutEffect(() => {
    if (stage) marker.addTo(stage.map);
    return () => void marker.remove();
  }, [stage, marker]);
  return null;
}

const source = "trail";
const [blue, red] = ["#2f55c4", "#b3202c"];
const round = { "line-cap": "round", "line-join": "round" } as const;
const layer = (id: string, kind: string) => ({ id: `trail-${id}`, source, filter: ["==", ["get", "kind"], kind] });
const layers = [
  { ...layer("way", "way"), type: "line", layout: round, paint: { "line-color": "#aebde9", "line-width": 4 } },
  { ...layer("edge", "ridden"), type: "line", layout: round, paint: { "line-color": "#fff", "line-width": 7.5 } },
  { ...layer("ridden", "ridden"), type: "line", layout: round, paint: { "line-color": blue, "line-width": 4 } },
  {
    ...layer("gaps", "gaps"),
    type: "line",
    layout: round,
    paint: { "line-color": "#8a5700", "line-width": 3, "line-dasharray": [0.1, 2.2] },
  },
  {
    ...layer("suspects", "suspects"),
    type: "circle",
    paint: { "circle-color": "#fff", "circle-radius": 3.5, "circle-stroke-color": red, "circle-stroke-width": 3 },
  },
] as LayerSpecification[];

/** Where riders went: solid where it is known, dotted across gaps, with a ring at each suspect fix. `way` is paler. */
export function Trail({ traces, way }: { traces: Trace[]; way?: number[][] }) {
  const map = useTools().stage?.map;
  useLayoutEffect(() => {
    map?.addSource(source, { type: "geojson", data: { type: "FeatureCollection", features: [] } });
    for (const each of layers) map?.addLayer(each);
    return () => {
      if (!map?.getSource(source)) return; // the map has gone first
      for (const { id } of layers) map.removeLayer(id);
      map.removeSource(source);
    };
  }, [map]);
  useEffect(() => {
    const point = ({ lon, lat }: Place) => [lon, lat];
    const feature = <G,>(kind: string, geometry: G) => ({ type: "Feature" as const, properties: { kind }, geometry });
    const lines = (all: Place[][]) => ({ type: "MultiLineString" as const, coordinates: all.map((line) => line.map(point)) });
    map?.getSource<GeoJSONSource>(source)?.setData({
      type: "FeatureCollection",
      features: [
        feature("way", { type: "MultiLineString" as const, coordinates: way ? [way] : [] }),
        feature("ridden", lines(traces.flatMap((trace) => trace.stretches))),
        feature("gaps", lines(traces.flatMap((trace) => trace.gaps))),
        feature("suspects", { type: "MultiPoint" as const, coordinates: traces.flatMap((trace) => trace.suspects).map(point) }),
      ],
    });
  }, [map, traces, way]);
  return null;
}

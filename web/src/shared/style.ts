// The base map's look: light, warm and quiet, so that the riders are the only strong colours on it.
// The layers and classes are those of internal/basemap/kinds.go.
import type {
  ExpressionSpecification as Expression,
  LayerSpecification as Layer,
  LineLayerSpecification,
  StyleSpecification,
  SymbolLayerSpecification,
} from "maplibre-gl";

/** The server's own tiles. */
export interface Tiles {
  tiles: string;
  maxzoom: number;
  /** Where the sea ends. */
  horizon?: [number, number][];
  /** The data is OpenStreetMap's. */
  osm?: boolean;
}

const credit =
  '© <a href="https://www.openstreetmap.org/copyright" target="_blank" rel="noreferrer">OpenStreetMap</a> contributors';

const paper = "#f5f1ea";
const water = "#c3dbe4";
const ground: Layer = { id: "ground", type: "background", paint: { "background-color": paper } };

const land = {
  homes: "#efeae0",
  farm: "#efefe0",
  works: "#ece8e3",
  shops: "#f2e8dc",
  campus: "#f1eadb",
  wood: "#d9e4cd",
  park: "#dfe9d2",
  pitch: "#d5e3c8",
  sand: "#f5ecd3",
};

/** The widths of roads, in pixels, at these zooms. */
const zooms = [8, 11, 12, 14, 16, 19];
const widths = {
  service: [0, 0, 0, 0.6, 3, 18],
  street: [0, 0.25, 0.6, 2.2, 7, 40],
  link: [0, 0, 0.6, 2.2, 6, 34],
  tertiary: [0, 0.8, 1.4, 3.6, 9.5, 50],
  secondary: [0.3, 1.3, 2, 4.6, 11, 56],
  primary: [0.6, 1.8, 2.6, 5.4, 12.5, 62],
  highway: [1, 2.2, 3, 6, 13.5, 66],
};

// With no `glyphs` in a style, MapLibre draws text in the device's fonts. It reads the weight and slant from the first name.
const fonts = ["system-ui", "Roboto", "Noto Sans"];

function byClass(values: Record<string, string | number>, otherwise: string | number): Expression {
  return ["match", ["get", "class"], ...Object.entries(values).flat(), otherwise] as unknown as Expression;
}

function byZoom(...stops: [number, string | number | Expression][]): Expression {
  return ["interpolate", ["exponential", 1.5], ["zoom"], ...stops.flat()] as Expression;
}

/** A road's width, with an edge of so many pixels on each side once it is wide enough for one. */
function roadWidth(edge: number): Expression {
  const at = (i: number) =>
    Object.entries(widths).map(([name, w]) => [name, (w[i] ?? 0) + 2 * edge * Math.min((w[i] ?? 0) / 3, 1)]);
  return byZoom(...zooms.map((zoom, i): [number, Expression] => [zoom, byClass(Object.fromEntries(at(i)), 0)]));
}

const from = (layer: string) => ({ source: "streets", "source-layer": layer });
const level = (n: -1 | 0 | 1): Expression => ["==", ["get", "level"], n];
const inTheOpen: Expression = ["!", level(-1)];
const among = (...classes: string[]): Expression => ["in", ["get", "class"], ["literal", classes]];

function line(
  id: string,
  layer: string,
  filter: Expression,
  paint: LineLayerSpecification["paint"],
  minzoom = 0,
): LineLayerSpecification {
  return { id, type: "line", ...from(layer), minzoom, filter, paint, layout: { "line-join": "round" } };
}

function rounded(layer: LineLayerSpecification): Layer {
  return { ...layer, layout: { ...layer.layout, "line-cap": "round" } };
}

function label(
  id: string,
  layer: string,
  color: string | Expression,
  layout: SymbolLayerSpecification["layout"],
): SymbolLayerSpecification {
  return {
    id,
    type: "symbol",
    ...from(layer),
    filter: ["all", inTheOpen, ["has", "name"]],
    layout: { "text-field": ["get", "name"], "text-font": fonts, "text-max-width": 7, "text-padding": 6, ...layout },
    paint: { "text-color": color, "text-halo-color": "#fbf9f5", "text-halo-width": 1.3 },
  };
}

function roads(): Layer[] {
  const fill = { "line-color": byClass({ highway: "#fbefd5", primary: "#fef8e8" }, "#fff"), "line-width": roadWidth(0) };
  const edge = byClass({ highway: "#e3d0ab", primary: "#e2d5bc", secondary: "#ddd4c5" }, "#e3dccf");
  return [
    line("tunnel", "road", level(-1), { "line-color": "#e9e2d6", "line-width": roadWidth(0), "line-opacity": 0.6 }),
    line("path", "path", inTheOpen, { "line-color": "#fdfcf9", "line-width": byZoom([14, 0.5], [16, 1.4], [19, 5]) }, 14.5),
    line("road-edge", "road", inTheOpen, { "line-color": edge, "line-width": roadWidth(0.9) }),
    rounded(line("road", "road", inTheOpen, fill)),
    line("rail", "rail", inTheOpen, { "line-color": "#cfc8be", "line-width": byZoom([10, 0.6], [15, 1.2], [19, 3]) }),
    line("bridge-edge", "road", level(1), { "line-color": "#cec4b3", "line-width": roadWidth(1.3) }, 13),
    rounded(line("bridge", "road", level(1), fill, 13)),
  ];
}

function labels(): Layer[] {
  const along = { "symbol-placement": "line", "symbol-spacing": 360, "text-max-angle": 28 } as const;
  const italic = ["Italic", ...fonts];
  const medium = ["Medium", ...fonts];
  const district = {
    "text-font": medium,
    "text-transform": "uppercase",
    "text-letter-spacing": 0.08,
    "text-padding": 18,
  } as const;
  return [
    label(
      "landmark-name",
      "landmark",
      byClass({ lake: "#55798a", park: "#627a55", wood: "#627a55", pitch: "#627a55" }, "#877c6d"),
      {
        "text-font": italic,
        "text-size": 11,
        "text-padding": 16,
      },
    ),
    label("river-name", "waterway", "#55798a", { ...along, "text-font": italic, "text-size": 12, "text-letter-spacing": 0.1 }),
    {
      ...label("street-name", "road", "#7a7165", { ...along, "text-size": byZoom([14, 10], [18, 13]) }),
      minzoom: 15,
      filter: ["all", inTheOpen, among("street", "service")],
    },
    {
      ...label("road-name", "road", "#6d6458", { ...along, "text-size": byZoom([13, 10], [18, 14]) }),
      minzoom: 13,
      filter: ["all", inTheOpen, ["!", among("street", "service")]],
    },
    { ...label("station-name", "place", "#6f7787", { "text-size": 11 }), filter: among("station") },
    {
      ...label("district-name", "place", "#8a7e6e", {
        ...district,
        "text-size": byZoom([11, 9.5], [15, byClass({ suburb: 12.5 }, 11)]),
      }),
      maxzoom: 17,
      filter: among("suburb", "quarter"),
    },
    {
      ...label("town-name", "place", "#574e43", {
        "text-font": medium,
        "text-size": byZoom([8, byClass({ city: 14 }, 11)], [13, byClass({ city: 19 }, 14)]),
        "symbol-sort-key": byClass({ city: 0 }, 1),
      }),
      maxzoom: 14,
      filter: among("city", "town"),
    },
  ];
}

/** The style of the server's own tiles. */
export function streetStyle({ tiles, maxzoom, horizon = [], osm }: Tiles): StyleSpecification {
  const base = new URL(".", location.href).href;
  return {
    version: 8,
    sources: {
      streets: { type: "vector", tiles: [base + tiles], maxzoom, attribution: osm ? credit : "" },
      horizon: {
        type: "geojson",
        data: { type: "Polygon", coordinates: horizon.length ? [horizon] : [] },
        buffer: 256,
        maxzoom: 13,
      },
    },
    layers: [
      ground,
      { id: "land", type: "fill", ...from("land"), paint: { "fill-color": byClass(land, paper) } },
      line("river", "waterway", inTheOpen, {
        "line-color": water,
        "line-width": byZoom([9, byClass({ river: 0.8 }, 0.3)], [14, byClass({ river: 3 }, 1)], [19, byClass({ river: 30 }, 8)]),
      }),
      { id: "water", type: "fill", ...from("water"), paint: { "fill-color": water } },
      // The extract says nothing of what lies beyond, so the sea fades away.
      {
        id: "horizon",
        type: "line",
        source: "horizon",
        maxzoom: 13,
        paint: { "line-color": paper, "line-width": byZoom([6, 12], [12, 300]), "line-blur": byZoom([6, 6], [12, 150]) },
      },
      { id: "deck", type: "fill", ...from("deck"), paint: { "fill-color": paper } },
      line("runway", "runway", inTheOpen, {
        "line-color": "#dfdad4",
        "line-width": byZoom([10, byClass({ runway: 1.5 }, 0.3)], [17, byClass({ runway: 80 }, 24)]),
      }),
      {
        id: "building",
        type: "fill",
        ...from("building"),
        paint: {
          "fill-color": byZoom([14, "#ece6dc"], [16, "#e7e0d4"]),
          "fill-outline-color": byZoom([14, "#ece6dc"], [16.5, "#d9d0c1"]),
        },
      },
      ...roads(),
      ...labels(),
    ],
  };
}

/** The style when there are no streets to show. */
export function plainStyle(): StyleSpecification {
  return { version: 8, sources: {}, layers: [ground] };
}

/** A square of ruled paper. Laid over the plain ground, it shows the map moving and zooming. */
export function gridTile(): ImageData {
  const size = 256;
  const pen = new OffscreenCanvas(size, size).getContext("2d") as OffscreenCanvasRenderingContext2D;
  pen.fillStyle = paper;
  pen.fillRect(0, 0, size, size);
  for (let at = size - size / 4; at >= 0; at -= size / 4) {
    pen.fillStyle = at ? "#eee9e0" : "#e3dccf";
    pen.fillRect(at, 0, 2, size);
    pen.fillRect(0, at, size, 2);
  }
  return pen.getImageData(0, 0, size, size);
}

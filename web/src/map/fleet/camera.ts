import { type Map as MapLibre, MercatorCoordinate } from "maplibre-gl";

/** The map is flat and faces north, so a place's pixel is (x - left) * scale, (y - top) * scale. */
export interface Camera {
  zoom: number;
  scale: number;
  left: number;
  top: number;
  width: number;
  height: number;
}

export function cameraOf(map: MapLibre): Camera {
  const { x, y } = MercatorCoordinate.fromLngLat(map.unproject([0, 0]));
  const { clientWidth: width, clientHeight: height } = map.getContainer();
  return { zoom: map.getZoom(), scale: 512 * 2 ** map.getZoom(), left: x, top: y, width, height };
}

export function sees({ scale, left, top, width, height }: Camera, x: number, y: number, margin = 0): boolean {
  const px = (x - left) * scale;
  const py = (y - top) * scale;
  return px >= -margin && py >= -margin && px <= width + margin && py <= height + margin;
}

// The map, and where it looks. It goes where the address says; if that says nothing, to whatever was just opened.
import { LngLatBounds, type Map as MapLibre, MercatorCoordinate } from "maplibre-gl";
import { get, v1 } from "../shared/api";
import { createMap } from "../shared/basemap";
import type { Link } from "../shared/link";
import type { Fix, Place } from "../shared/wire";
import { Rider } from "./fleet/fleet";
import { Overlay } from "./fleet/overlay";
import { amend, go, parseAt, visited } from "./view";

export interface Nearby {
  id: string;
  distance_m: number;
  duration_s: number;
  position: Fix;
}

export class Stage {
  readonly overlay: Overlay;
  /** The last navigation said where to look. */
  #placed = !!parseAt(visited.value);
  /** The agent has moved the map since then. */
  #steered = false;

  static async create(container: HTMLElement, link: Link): Promise<Stage> {
    const { map, bounds } = await createMap(container, {
      zoom: 1,
      ...parseAt(visited.value),
      maxZoom: 19,
      maxPitch: 0,
      dragRotate: false,
      renderWorldCopies: false,
      locale: { "Map.Title": "Map of riders" },
    });
    map.touchZoomRotate.disableRotation();
    map.keyboard.disableRotation();
    return new Stage(map, link, bounds);
  }

  private constructor(
    readonly map: MapLibre,
    link: Link,
    bounds?: [number, number, number, number],
  ) {
    if (bounds && !this.#placed) map.fitBounds(bounds, { animate: false });
    this.overlay = new Overlay(map, link);
    const stop = visited.listen((view) => {
      const camera = parseAt(view);
      [this.#placed, this.#steered] = [!!camera, false];
      if (camera) map.jumpTo(camera);
      else amend({ at: this.at });
    });
    map.on("remove", stop);
    map.on("moveend", () => amend({ at: this.at }));
    map.on("movestart", ({ originalEvent }) => {
      if (originalEvent) this.#steered = true;
    });
    map.on("mousemove", ({ point }) => {
      map.getCanvas().style.cursor = !map.isMoving() && this.overlay.point(point.x, point.y) ? "pointer" : "";
    });
    map.on("mouseout", () => this.overlay.point(Number.NaN, Number.NaN));
    map.on("click", ({ point }) => {
      const hit = this.overlay.point(point.x, point.y);
      if (hit instanceof Rider) go({ rider: hit.id, at: this.at });
      else if (hit) this.zoom(2, new MercatorCoordinate(hit.x, hit.y).toLngLat());
    });
  }

  get at(): string {
    const { lat, lng } = this.map.getCenter();
    return `${this.map.getZoom().toFixed(2)}/${lat.toFixed(5)}/${lng.toFixed(5)}`;
  }

  zoom(by: number, center = this.map.getCenter()): void {
    this.#steered = true;
    this.map.easeTo({ zoom: this.map.getZoom() + by, center });
  }

  /** Fits places into the part of the map that no panel covers, unless somebody has said where to look. */
  frame(places: Place[]): void {
    if (this.#placed || this.#steered || !places.length) return;
    const bounds = places.reduce((all, { lon, lat }) => all.extend([lon, lat]), new LngLatBounds());
    const near = this.map.getZoom() > 10 && this.map.getBounds().intersects(bounds);
    this.map.fitBounds(bounds, { padding: this.#padding(), maxZoom: 15.5, linear: true, duration: near ? 600 : 0 });
  }

  /** Brings a rider back when they are out of sight, unless the agent has looked away. */
  follow(place: Place): void {
    const { x, y } = this.map.project(place);
    const { left, top, right, bottom } = this.#padding();
    const { clientWidth, clientHeight } = this.map.getContainer();
    if (this.#steered || this.map.isMoving() || (x > left && y > top && x < clientWidth - right && y < clientHeight - bottom))
      return;
    this.map.easeTo({ center: place, offset: [(left - right) / 2, 0] });
  }

  /** Frames the riders who are nearest to where the map is. The farthest few may be in another town, and are left out. */
  async frameFleet(insist = false): Promise<void> {
    const { lat, lng } = this.map.getCenter();
    const view = visited.value;
    const { riders } = await get<{ riders: Nearby[] }>(
      v1`/riders?lat=${lat}&lon=${lng}&radius_m=20100000&status=on_shift&limit=2000`,
    );
    if (view !== visited.value) return;
    if (insist) this.#placed = this.#steered = false;
    this.frame(riders.slice(0, Math.ceil(riders.length * 0.98)).map((rider) => rider.position));
  }

  #padding() {
    const container = this.map.getContainer();
    const covered = Number.parseFloat(getComputedStyle(container).getPropertyValue("--covered")) || 0;
    const margin = Math.min(90, container.clientWidth / 7, container.clientHeight / 5);
    // The legend lies along the top, and pins stand above their places.
    return { left: margin, top: Math.min(margin + 44, container.clientHeight / 3), bottom: margin, right: margin + covered };
  }
}

// Draws the riders on a canvas of their own, so that their gliding never makes the base map draw itself again.
import type { Map as MapLibre } from "maplibre-gl";
import { now } from "../../shared/connection";
import type { Link } from "../link";
import { Store } from "../store";
import { Brush, clusterRadius } from "./brush";
import { type Camera, cameraOf, sees } from "./camera";
import { Cells } from "./cells";
import { type Cluster, cluster, spacing } from "./clusters";
import { Fleet, Rider } from "./fleet";

/** A frame is skipped until the fastest rider has moved this many pixels. Over a whole city, that takes a good part of a second. */
const visibleStep = 0.2;
/** Milliseconds between regroupings: while riders or the map move, and otherwise, as riders turn stale with no message. */
const [soonest, latest] = [200, 1000];
/** With more riders than these in view, tags and then headings are clutter. */
const [mostTags, mostHeadings] = [40, 400];

export interface Emphasis {
  /** Is never in a cluster, and wears a tag. */
  rider?: string;
  /** The others fade, to let a route be seen. */
  alone?: boolean;
}

export class Overlay {
  readonly inView = new Store<Rider[]>([]);
  #fleet = new Fleet();
  #cells: Cells;
  #canvas = document.createElement("canvas");
  #pen = this.#canvas.getContext("2d") as CanvasRenderingContext2D;
  #brush = new Brush(this.#pen);
  #camera: Camera;
  #singles: Rider[] = [];
  #clusters: Cluster[] = [];
  #options: Emphasis & { grouped: boolean; pointed?: string } = { grouped: true };
  #changed = true;
  #groupedAt = Number.NEGATIVE_INFINITY;
  #drawAt = 0;
  #frame = 0;

  constructor(map: MapLibre, link: Link) {
    this.#canvas.className = "riders";
    map.getCanvas().after(this.#canvas);
    this.#camera = cameraOf(map);
    this.#cells = new Cells(link, this.#fleet, () => {
      this.#changed = true;
    });
    let moved = false;
    map.on("move", () => {
      moved = this.#changed = true;
    });
    // In the map's own frame, or the riders would lag behind their streets.
    map.on("render", () => {
      if (!moved) return;
      moved = false;
      this.#camera = cameraOf(map);
      this.#draw(performance.now());
    });
    map.on("remove", () => cancelAnimationFrame(this.#frame));
    const tick = () => {
      this.#frame = requestAnimationFrame(tick);
      const time = performance.now();
      if (time - this.#groupedAt >= (this.#changed ? soonest : latest)) this.#regroup(time, map.isZooming());
      if (time >= this.#drawAt && !moved) this.#draw(time);
    };
    this.#frame = requestAnimationFrame(tick);
  }

  set(options: Emphasis & { grouped?: boolean }): void {
    Object.assign(this.#options, options);
    this.#groupedAt = Number.NEGATIVE_INFINITY;
  }

  /** Returns what is drawn at a pixel, and tags it if it is a rider. */
  point(x: number, y: number): Rider | Cluster | undefined {
    const { left, top, scale } = this.#camera;
    const time = performance.now();
    const from = (atX: number, atY: number) => Math.hypot((atX - left) * scale - x, (atY - top) * scale - y);
    let found: Rider | Cluster | undefined = this.#clusters.find((c) => from(c.x, c.y) <= clusterRadius(c.size));
    let nearest = found ? 0 : 16;
    for (const rider of this.#singles) {
      const away = from(rider.xAt(time), rider.yAt(time));
      if (away < nearest) [found, nearest] = [rider, away];
    }
    const pointed = found instanceof Rider ? found.id : undefined;
    if (pointed !== this.#options.pointed) [this.#options.pointed, this.#drawAt] = [pointed, 0];
    return found;
  }

  #regroup(time: number, zooming: boolean): void {
    const camera = this.#camera;
    if (!zooming) this.#cells.cover(camera); // the zooms in between would each cost a snapshot
    this.#fleet.review(now());
    const near = [...this.#fleet.riders.values()].filter((rider) => sees(camera, rider.x, rider.y, 2 * spacing));
    const others = near.filter((rider) => rider.id !== this.#options.rider);
    const { singles, clusters } = this.#options.grouped ? cluster(others, camera) : { singles: others, clusters: [] };
    [this.#singles, this.#clusters, this.#groupedAt, this.#changed, this.#drawAt] = [singles, clusters, time, false, 0];
    this.inView.set(near.filter((rider) => sees(camera, rider.x, rider.y)));
  }

  #draw(time: number): void {
    const { left, top, scale, width, height, zoom } = this.#camera;
    const [pen, brush, canvas, crowd] = [this.#pen, this.#brush, this.#canvas, this.#singles.length];
    const [across, down] = [Math.round(width * devicePixelRatio), Math.round(height * devicePixelRatio)];
    if (canvas.width !== across || canvas.height !== down) {
      Object.assign(canvas, { width: across, height: down });
      Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
    }
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.clearRect(0, 0, width, height);

    let fastest = 0;
    const draw = (riders: Rider[], radius: number, emphasis?: "halo" | "tag") => {
      const mark = brush.marks(radius);
      const headings = emphasis || (zoom >= 13 && crowd <= mostHeadings);
      const tags = emphasis || (zoom >= 15 && crowd <= mostTags && !this.#options.alone);
      for (const rider of riders) {
        const x = (rider.xAt(time) - left) * scale;
        const y = (rider.yAt(time) - top) * scale;
        if (rider.arrives > time) fastest = Math.max(fastest, Math.abs(rider.vx) + Math.abs(rider.vy));
        if (emphasis === "halo") brush.halo(rider.look, x, y);
        if (headings && rider.arrives + latest > time && rider.look !== "stale")
          brush.heading(rider.look, x, y, rider.vx, rider.vy, radius);
        mark(rider.look, x, y);
        if (tags) brush.tag(rider.id, x, y - radius * 1.9, !!emphasis);
      }
    };
    const named = (id?: string) => [this.#fleet.riders.get(id ?? "") ?? []].flat();

    pen.globalAlpha = this.#options.alone ? 0.35 : 1;
    draw(this.#singles, crowd > 2000 ? 3.5 : Math.min(Math.max(Math.round(zoom) - 6, 6), 9));
    for (const group of this.#clusters) brush.cluster(group, (group.x - left) * scale, (group.y - top) * scale);
    pen.globalAlpha = 1;
    draw(named(this.#options.pointed), 10, "tag");
    draw(named(this.#options.rider), 11, "halo");
    this.#drawAt = time + visibleStep / (fastest * scale);
  }
}

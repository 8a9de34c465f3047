import { LngLatBounds, type Map as MapLibre } from "maplibre-gl";
import type { Point } from "./line";

type Edges = Record<"top" | "right" | "bottom" | "left", number>;

/** Keeps the points that matter in view, and moves as seldom as it can. Once the customer moves the map, it is theirs. */
export class Camera {
  private points: Point[] = [];
  private strayed = false;

  constructor(
    private map: MapLibre,
    private onStray: (strayed: boolean) => void,
  ) {
    map.on("movestart", ({ originalEvent }) => originalEvent && this.stray(true));
    map.on("resize", () => this.frame(true));
  }

  watch(points: Point[]): void {
    const first = this.points.length === 0;
    this.points = points;
    if (!this.map.isMoving()) this.frame(first);
  }

  recentre(): void {
    this.stray(false);
    this.map.getCanvas().focus(); // the button that had the focus is about to go
    const view = this.bestView();
    if (view) this.map.easeTo({ ...view, duration: 600 });
  }

  private stray(strayed: boolean): void {
    this.strayed = strayed;
    this.onStray(strayed);
  }

  private frame(atOnce: boolean): void {
    const view = !this.strayed && this.bestView();
    if (!view) return;
    if (atOnce) this.map.jumpTo(view);
    else if ((view.zoom ?? 0) > this.map.getZoom() + 0.6 || !this.inView()) this.map.easeTo({ ...view, duration: 1200 });
  }

  private bestView(): ReturnType<MapLibre["cameraForBounds"]> {
    if (this.points.length === 0) return undefined;
    const bounds = this.points.reduce((all, point) => all.extend(point), new LngLatBounds());
    return this.map.cameraForBounds(bounds, { padding: this.padding(), maxZoom: 16.5 });
  }

  private inView(): boolean {
    const { clientWidth, clientHeight } = this.map.getContainer();
    const { top, right, bottom, left } = this.padding();
    const slack = 20;
    return this.points
      .map((point) => this.map.project(point))
      .every(({ x, y }) => Math.min(x - left, clientWidth - right - x, y - top, clientHeight - bottom - y) > -slack);
  }

  /** Room for the pins and for the sheet, which the style sheet gives as the map's scroll padding. */
  private padding(): Edges {
    const style = getComputedStyle(this.map.getContainer());
    const edge = (side: string) => Number.parseFloat(style.getPropertyValue(`scroll-padding-${side}`)) || 0;
    return { top: edge("top"), right: edge("right"), bottom: edge("bottom"), left: edge("left") };
  }
}

// One frame of riders.
import { Brush } from "./brush";
import type { Camera } from "./camera";
import type { Groups } from "./clusters";
import { Dots } from "./dots";
import type { Rider } from "./fleet";

export interface Picture extends Groups {
  chosen?: Rider;
  pointed?: Rider;
  /** All but those two. */
  faded: boolean;
}

/** With more riders than these in view, tags are clutter; then headings; and then all but a dot. */
const [mostTags, mostHeadings, mostMarks] = [60, 400, 1000];
/** A heading outlasts its glide by this many milliseconds, so that it doesn't flicker between fixes. */
const headingLingers = 1500;

export class Painter {
  readonly canvas = Object.assign(document.createElement("canvas"), { className: "riders" });
  #pen = this.canvas.getContext("2d") as CanvasRenderingContext2D;
  #brush = new Brush(this.#pen);
  #dots?: Dots;

  /** Returns the speed of the fastest rider whom it drew, in pixels a millisecond. */
  paint({ singles, clusters, chosen, pointed, faded }: Picture, camera: Camera, time: number): number {
    const { left, top, scale, zoom } = camera;
    const brush = this.#brush;
    const xOf = (rider: Rider) => (rider.xAt(time) - left) * scale;
    const yOf = (rider: Rider) => (rider.yAt(time) - top) * scale;
    const marks = (riders: Rider[], radius: number) => {
      const mark = brush.marks(radius);
      const headings = radius >= 8 && riders.length <= mostHeadings;
      for (const rider of riders) {
        const { look, vx, vy, arrives } = rider;
        mark(look, xOf(rider), yOf(rider));
        if (headings && look !== "stale" && arrives + headingLingers > time)
          brush.heading(xOf(rider), yOf(rider), vx, vy, radius);
      }
    };

    this.#clear(camera);
    const opacity = faded ? 0.35 : 1;
    this.#pen.globalAlpha = opacity;
    if (zoom >= 15 && singles.length <= mostTags && !faded) {
      for (const rider of singles) {
        const inTheWay = (other: Rider) =>
          other !== rider && Math.abs(xOf(other) - xOf(rider)) < 56 && yOf(other) >= yOf(rider) && yOf(other) - yOf(rider) < 36;
        if (!singles.some(inTheWay) && !(chosen && inTheWay(chosen))) brush.tag(rider.id, xOf(rider), yOf(rider) + 13, false);
      }
    }
    if (singles.length > mostMarks && this.canvas.width && this.canvas.height) {
      if (this.#dots?.opacity !== opacity) this.#dots = new Dots(this.#pen, opacity);
      for (const rider of singles) this.#dots.add(rider.look, xOf(rider), yOf(rider));
      this.#dots.show();
    } else {
      marks(singles, faded || singles.length > mostHeadings ? 6 : Math.min(Math.max(Math.round(zoom) - 4, 6), 10));
    }
    for (const group of clusters) brush.cluster(group, (group.x - left) * scale, (group.y - top) * scale);
    this.#pen.globalAlpha = 1;
    for (const rider of [pointed, chosen]) {
      if (!rider) continue;
      if (rider === chosen) brush.halo(rider.look, xOf(rider), yOf(rider));
      marks([rider], 13);
      brush.tag(rider.id, xOf(rider), yOf(rider) + 18, true);
    }
    const faster = (most: number, rider?: Rider) =>
      rider && rider.arrives > time ? Math.max(most, Math.abs(rider.vx) + Math.abs(rider.vy)) : most;
    return singles.reduce(faster, faster(0, chosen)) * scale;
  }

  #clear({ width, height }: Camera): void {
    const [across, down] = [Math.round(width * devicePixelRatio), Math.round(height * devicePixelRatio)];
    if (this.canvas.width !== across || this.canvas.height !== down) {
      Object.assign(this.canvas, { width: across, height: down });
      this.#dots = undefined;
      Object.assign(this.canvas.style, { width: `${width}px`, height: `${height}px` });
    }
    this.#pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    this.#pen.clearRect(0, 0, width, height);
  }
}

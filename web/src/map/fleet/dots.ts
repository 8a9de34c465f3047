// Thousands of riders as dots, written straight into pixels. A canvas call for each would take several frames.
import { drawMark } from "./brush";
import { type Look, looks } from "./fleet";

const radius = 3.5;

/** The pixels of a mark that are not clear, each with its place in the image relative to the mark's corner. */
interface Stamp {
  offsets: Int32Array;
  colours: Uint32Array;
}

export class Dots {
  #image: ImageData;
  #pixels: Uint32Array;
  // Reading these from the DOM for each dot would cost more than drawing it.
  #ratio = devicePixelRatio;
  #width: number;
  #height: number;
  #size = Math.ceil(2 * radius * this.#ratio) + 1;
  #stamps: Record<Look, Stamp>;

  constructor(
    private pen: CanvasRenderingContext2D,
    readonly opacity: number,
  ) {
    [this.#width, this.#height] = [pen.canvas.width, pen.canvas.height];
    this.#image = pen.createImageData(this.#width, this.#height);
    this.#pixels = new Uint32Array(this.#image.data.buffer);
    this.#stamps = Object.fromEntries(looks.map((look) => [look, this.#stamp(look)])) as Record<Look, Stamp>;
  }

  add(look: Look, x: number, y: number): void {
    const width = this.#width;
    const left = Math.round(x * this.#ratio - this.#size / 2);
    const top = Math.round(y * this.#ratio - this.#size / 2);
    if (left < 0 || top < 0 || left + this.#size > width || top + this.#size > this.#height) return;
    const { offsets, colours } = this.#stamps[look];
    const pixels = this.#pixels;
    for (let i = 0; i < offsets.length; i++) {
      const at = top * width + left + (offsets[i] as number);
      const colour = colours[i] as number;
      if (colour >>> 24 >= (pixels[at] as number) >>> 24) pixels[at] = colour; // the more opaque wins, in place of blending
    }
  }

  /** Replaces the whole canvas with the dots that were added since the last time. */
  show(): void {
    this.pen.putImageData(this.#image, 0, 0);
    this.#pixels.fill(0);
  }

  #stamp(look: Look): Stamp {
    const size = this.#size;
    const pen = Object.assign(document.createElement("canvas"), { width: size, height: size }).getContext(
      "2d",
    ) as CanvasRenderingContext2D;
    pen.setTransform(this.#ratio, 0, 0, this.#ratio, size / 2, size / 2);
    drawMark(pen, look, radius);
    const bytes = pen.getImageData(0, 0, size, size).data.map((value, i) => (i % 4 === 3 ? value * this.opacity : value));
    const all = new Uint32Array(bytes.buffer);
    const kept = [...all.keys()].filter((i) => (all[i] as number) >>> 24 > 8);
    return {
      offsets: Int32Array.from(kept, (i) => Math.floor(i / size) * this.#width + (i % size)),
      colours: Uint32Array.from(kept, (i) => all[i] as number),
    };
  }
}

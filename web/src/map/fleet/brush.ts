// How riders look. Each look has a shape as well as a colour: a disc, a square and a hollow ring.
import { type Cluster, clusterRadius } from "./clusters";
import { type Look, looks } from "./fleet";

type Pen = CanvasRenderingContext2D;

const colours: Record<Look, string> = { free: "#12946a", busy: "#e2570f", stale: "#7d746b" };
const ink = "#2a211b";
const turn = 2 * Math.PI;
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 2 });

export class Brush {
  /** Marks with shadows are slow to draw, and quick to copy. */
  #stamps = new Map<string, HTMLCanvasElement>();
  #family = getComputedStyle(document.body).fontFamily;

  constructor(private pen: Pen) {}

  /** Returns a function that draws a mark of this radius. */
  marks(radius: number): (look: Look, x: number, y: number) => void {
    const reach = Math.ceil(radius * 1.6);
    const stamp = (look: Look) => this.#stamp(`${look} ${radius}`, reach, (pen) => drawMark(pen, look, radius));
    const stamps = { free: stamp("free"), busy: stamp("busy"), stale: stamp("stale") };
    return (look, x, y) => this.pen.drawImage(stamps[look], x - reach, y - reach, 2 * reach, 2 * reach);
  }

  /** The arrow inside a moving rider's mark. */
  heading(x: number, y: number, vx: number, vy: number, radius: number): void {
    const { pen } = this;
    const length = Math.hypot(vx, vy) / radius;
    const [dx, dy] = [vx / length, vy / length];
    pen.beginPath();
    pen.moveTo(x + 0.52 * dx, y + 0.52 * dy);
    pen.lineTo(x - 0.38 * dx - 0.38 * dy, y - 0.38 * dy + 0.38 * dx);
    pen.lineTo(x - 0.18 * dx, y - 0.18 * dy);
    pen.lineTo(x - 0.38 * dx + 0.38 * dy, y - 0.38 * dy - 0.38 * dx);
    pen.fillStyle = "#fff";
    pen.fill();
  }

  halo(look: Look, x: number, y: number): void {
    disc(this.pen, x, y, 25, `${colours[look]}38`);
  }

  /** A count, in a ring that is shared out among the looks. */
  cluster(cluster: Cluster, x: number, y: number): void {
    const { pen } = this;
    const radius = Math.round(clusterRadius(cluster.size));
    const reach = radius + 6;
    const plate = this.#stamp(`plate ${radius}`, reach, (pen) => shadowed(pen, 4, () => disc(pen, 0, 0, radius, "#fff")));
    pen.drawImage(plate, x - reach, y - reach, 2 * reach, 2 * reach);
    let from = -turn / 4;
    pen.lineWidth = 3.5;
    for (const look of looks) {
      if (!cluster[look]) continue;
      const to = from + (turn * cluster[look]) / cluster.size;
      pen.beginPath();
      pen.arc(x, y, radius - 3, from, to);
      pen.strokeStyle = colours[look];
      pen.stroke();
      from = to;
    }
    this.#write(cluster.size < 1000 ? String(cluster.size) : compact.format(cluster.size), x, y + 0.5, 11, ink);
  }

  /** A rider's id, on a tag that hangs from y: pins stand above their places, and a rider is often at one. */
  tag(id: string, x: number, y: number, strong: boolean): void {
    const { pen } = this;
    const name = id.length > 24 ? `${id.slice(0, 23)}…` : id;
    const [size, height] = strong ? [12, 22] : [10.5, 17];
    pen.font = `600 ${size}px ${this.#family}`;
    const width = pen.measureText(name).width + height * 0.7;
    pen.beginPath();
    pen.roundRect(x - width / 2, y, width, height, 6);
    pen.fillStyle = strong ? ink : "#fffffff0";
    pen.fill();
    this.#write(name, x, y + height / 2 + 0.5, size, strong ? "#fff" : ink);
  }

  #write(text: string, x: number, y: number, size: number, colour: string): void {
    Object.assign(this.pen, {
      font: `600 ${size}px ${this.#family}`,
      fillStyle: colour,
      textAlign: "center",
      textBaseline: "middle",
    });
    this.pen.fillText(text, x, y);
  }

  #stamp(name: string, reach: number, draw: (pen: Pen) => void): HTMLCanvasElement {
    const key = `${name} ${devicePixelRatio}`;
    let stamp = this.#stamps.get(key);
    if (!stamp) {
      stamp = document.createElement("canvas");
      stamp.width = stamp.height = Math.ceil(2 * reach * devicePixelRatio);
      const pen = stamp.getContext("2d") as Pen;
      pen.scale(stamp.width / (2 * reach), stamp.width / (2 * reach));
      pen.translate(reach, reach);
      draw(pen);
      this.#stamps.set(key, stamp);
    }
    return stamp;
  }
}

export function drawMark(pen: Pen, look: Look, radius: number): void {
  const shape = (r: number, colour: string) => {
    if (look !== "busy") return disc(pen, 0, 0, r, colour);
    pen.beginPath();
    pen.roundRect(-r * 0.92, -r * 0.92, r * 1.84, r * 1.84, r * 0.38);
    pen.fillStyle = colour;
    pen.fill();
  };
  shadowed(pen, radius * 0.35, () => shape(radius, "#fff"));
  shape(radius * 0.82, colours[look]);
  if (look === "stale") shape(radius * 0.5, "#fff");
}

function disc(pen: Pen, x: number, y: number, radius: number, colour: string): void {
  pen.beginPath();
  pen.arc(x, y, radius, 0, turn);
  pen.fillStyle = colour;
  pen.fill();
}

function shadowed(pen: Pen, blur: number, draw: () => void): void {
  pen.save();
  pen.shadowColor = "rgb(60 40 20 / 38%)";
  pen.shadowBlur = blur * devicePixelRatio;
  pen.shadowOffsetY = (blur * devicePixelRatio) / 4;
  draw();
  pen.restore();
}

// Reads what internal/livemap/cell.go writes.

/** A rider's place in millionths of a degree, with the time of its fix. */
export interface Mark {
  id: string;
  lat: number;
  lon: number;
  ts: number;
  busy: boolean;
}

const formatVersion = 1;
const [opLeave, , opEnter] = [0, 1, 2];
const text = new TextDecoder();

/** One subscription's copy of a cell. A batch names riders by slot, and gives their moves as differences. */
export class Cell {
  /** Missing until the first snapshot: changes before it belong to an earlier subscription. */
  #slots?: Map<number, Mark>;

  constructor(private tell: { enter(mark: Mark): void; move(mark: Mark): void; leave(mark: Mark): void }) {}

  read(bytes: Uint8Array): void {
    if (bytes[0] !== formatVersion) throw new Error("The server's map format is newer than this page's. Reload the page.");
    if (bytes[1] === 1) {
      this.empty();
      this.#slots = new Map();
    }
    let at = 2;
    // Times need more than the 32 bits that shifts have.
    const unsigned = () => {
      let value = 0;
      for (let scale = 1; ; scale *= 128) {
        const byte = bytes[at++] ?? 0;
        value += (byte & 127) * scale;
        if (byte < 128) return value;
      }
    };
    const signed = () => {
      const zigzag = unsigned();
      return zigzag % 2 ? -(zigzag + 1) / 2 : zigzag / 2;
    };
    const sent = unsigned();
    while (this.#slots && at < bytes.length) {
      const head = unsigned();
      const [slot, op] = [head >> 2, head & 3];
      if (op === opEnter) {
        if (this.#slots.has(slot)) throw new Error("A map batch puts two riders in one slot.");
        const length = unsigned();
        this.#slots.set(slot, { id: text.decode(bytes.subarray(at, at + length)), lat: 0, lon: 0, ts: 0, busy: false });
        at += length;
      }
      const mark = this.#slots.get(slot);
      if (!mark) throw new Error("A map batch names a rider who never entered its cell.");
      if (op === opLeave) {
        this.#slots.delete(slot);
        this.tell.leave(mark);
        continue;
      }
      mark.lat += signed();
      mark.lon += signed();
      const state = unsigned();
      mark.busy = state % 2 === 1;
      mark.ts = sent - Math.floor(state / 2) * 100;
      if (op === opEnter) this.tell.enter(mark);
      else this.tell.move(mark);
    }
  }

  empty(): void {
    for (const mark of this.#slots?.values() ?? []) this.tell.leave(mark);
    this.#slots = undefined;
  }
}

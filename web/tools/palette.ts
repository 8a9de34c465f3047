import { crc32, deflateSync } from "node:zlib";
import type { Page } from "playwright-core";

/** Rewrites a PNG in 256 colours, which a drawn map hardly shows. The page is only borrowed to decode it. */
export async function shrink(page: Page, png: Buffer): Promise<Buffer> {
  const [width, height] = [png.readUInt32BE(16), png.readUInt32BE(20)];
  const decoded = await page.evaluate(async (base64) => {
    const image = await createImageBitmap(new Blob([Uint8Array.from(atob(base64), (c) => c.charCodeAt(0))]));
    const pen = new OffscreenCanvas(image.width, image.height).getContext("2d") as OffscreenCanvasRenderingContext2D;
    pen.drawImage(image, 0, 0);
    return pen.getImageData(0, 0, image.width, image.height).data.join();
  }, png.toString("base64"));
  const rgba = Buffer.from(decoded.split(",").map(Number));
  const pixels = Array.from({ length: width * height }, (_, i) => rgba.readUIntBE(4 * i, 3));

  const colours = new Map<number, { count: number; error: number; index: number }>();
  for (const pixel of pixels) colours.set(pixel, { count: (colours.get(pixel)?.count ?? 0) + 1, error: 1e6, index: 0 });
  // Each entry goes to the colour that the earlier ones serve worst, by its pixels and by how far off they are.
  const palette = Buffer.alloc(3 * 256);
  for (let index = 0, chosen = pixels[0] ?? 0; index < 256; index++) {
    const entry = chosen;
    let worst = 0;
    palette.writeUIntBE(entry, 3 * index, 3);
    for (const [colour, seen] of colours) {
      const error = [0, 8, 16].reduce((sum, shift) => sum + (((colour >> shift) & 255) - ((entry >> shift) & 255)) ** 2, 0);
      if (error < seen.error) Object.assign(seen, { error, index });
      if (seen.error * seen.count > worst) [chosen, worst] = [colour, seen.error * seen.count];
    }
  }

  const rows = Buffer.alloc((width + 1) * height); // each starts with a 0, for no filter
  for (const [i, pixel] of pixels.entries()) rows[i + 1 + Math.floor(i / width)] = colours.get(pixel)?.index ?? 0;
  return Buffer.concat([
    png.subarray(0, 8),
    chunk("IHDR", Buffer.from([...png.subarray(16, 24), 8, 3, 0, 0, 0])),
    chunk("PLTE", palette),
    chunk("IDAT", deflateSync(rows, { level: 9 })),
    chunk("IEND", Buffer.alloc(0)),
  ]);
}

function chunk(type: string, data: Buffer): Buffer {
  const whole = Buffer.concat([Buffer.alloc(4), Buffer.from(type), data, Buffer.alloc(4)]);
  whole.writeUInt32BE(data.length);
  whole.writeUInt32BE(crc32(whole.subarray(4, -4)), whole.length - 4);
  return whole;
}

// Measures the live map's frames in Chromium, against the real binary, with a fleet in view that moves every 4 s.
//
//   npm run build && npx tsx tools/frames.ts [--riders 10000] [--seconds 15] [--centre LAT/LON] [--gpu] [--shots DIR] [-- FLAGS OF serve]
import { setTimeout as pause } from "node:timers/promises";
import { parseArgs } from "node:util";
import mqtt from "mqtt";
import type { Page } from "playwright-core";
import { desktop, eventually, open, scoped, serve, token } from "../test/harness.mjs";

type Scope = Parameters<typeof serve>[0];
type Server = Awaited<ReturnType<typeof serve>>;

const { values: options, positionals: serverFlags } = parseArgs({
  allowPositionals: true,
  options: {
    riders: { type: "string", default: "10000" },
    seconds: { type: "string", default: "15" },
    centre: { type: "string", default: "30.73/76.78" },
    gpu: { type: "boolean" },
    shots: { type: "string" },
  },
});
const [count, seconds] = [Number(options.riders), Number(options.seconds)];
const [lat = 0, lon = 0] = options.centre.split("/").map(Number);
const interval = 4000;

/** Riders go round circles of 200 m at 7 m/s. They fill a disc of this radius in metres, thickest in the middle. */
function placeOf(n: number, radius: number, time: number) {
  const [out, around] = [(radius - 200) * ((n + 0.5) / count) ** 0.7, n * n * 0.618];
  const turned = n + (time / 1000) * (7 / 200);
  const [north, east] = [out * Math.sin(around) + 200 * Math.sin(turned), out * Math.cos(around) + 200 * Math.cos(turned)];
  return { lat: lat + north / 111_195, lon: lon + east / 111_195 / Math.cos((lat * Math.PI) / 180) };
}

/** Starts the fleet, of whom a third are busy. */
async function ride(t: Scope, server: Server): Promise<void> {
  const radius = 5500;
  let next = 0;
  const enrol = async () => {
    for (let n = next++; n < count; n = next++) {
      const [rider, place] = [`rider-${n}`, placeOf(n, radius, 0)];
      await server.shift(rider);
      if (n % 3 === 0)
        await server.call("PUT", `/v1/orders/order-${n}`, { customer: "c", rider, pickup: place, dropoff: { lat, lon } });
    }
  };
  await Promise.all(Array.from({ length: 32 }, enrol));
  const client = await mqtt.connectAsync(server.mqtt, { username: "fleet", password: token("service", "fleet") }, false);
  const began = Date.now();
  let sent = 0;
  const timer = setInterval(() => {
    for (const ts = Date.now(); sent < ((ts - began) / interval) * count; sent++) {
      client.publish(`riders/rider-${sent % count}/fix`, JSON.stringify({ ts, ...placeOf(sent % count, radius, ts) }));
    }
  }, 50);
  t.after(() => [clearInterval(timer), client.end(true)]);
}

/** Runs in the page: the time between frames, and how long the frame's own callbacks took. */
const recorder = `{
  const request = requestAnimationFrame;
  window.spent = new Map();
  window.requestAnimationFrame = (callback) => request((frame) => {
    const began = performance.now();
    callback(frame);
    spent.set(frame, (spent.get(frame) ?? 0) + performance.now() - began);
  });
}`;

async function measure(page: Page, during: () => Promise<unknown>) {
  const debug = await page.context().newCDPSession(page);
  await debug.send("Performance.enable", { timeDomain: "threadTicks" });
  const read = async () => Object.fromEntries((await debug.send("Performance.getMetrics")).metrics.map((m) => [m.name, m.value]));
  const [before, began] = [await read(), performance.now()];
  await page.evaluate("spent.clear()");
  await during();
  const frames: [number, number][] = await page.evaluate("[...spent]");
  const [after, took] = [await read(), (performance.now() - began) / 1000];
  const cpu = (name: string) => 1000 * ((after[name] ?? 0) - (before[name] ?? 0));
  const spread = (values: number[]) =>
    [0.5, 0.95, 0.99].map((p) => values.toSorted((a, b) => a - b)[Math.floor(p * values.length)]?.toFixed(1)).join(" / ");
  return {
    "frame ms, p50 / p95 / p99": spread(frames.slice(1).map(([at], i) => at - (frames[i]?.[0] ?? 0))),
    "script ms a frame": spread(frames.map(([, spent]) => spent)),
    // CPU time holds on a busy machine, where the two above don't.
    "script CPU ms a frame": (cpu("ScriptDuration") / frames.length).toFixed(1),
    "main thread busy": `${(cpu("TaskDuration") / took / 10).toFixed(1)}%`,
  };
}

async function drag(page: Page): Promise<void> {
  await page.mouse.move(900, 480);
  await page.mouse.down();
  for (const began = Date.now(); Date.now() - began < seconds * 1000;) {
    const turned = (Date.now() - began) / 400;
    await page.mouse.move(900 + 30 * Math.sin(turned), 480 + 20 * Math.sin(2 * turned));
  }
  await page.mouse.move(900, 480);
  await pause(200); // or the map would coast on
  await page.mouse.up();
}

await scoped(async (t) => {
  const server = await serve(t, ...serverFlags);
  await ride(t, server);
  const page = await open(t, `${server.url}/map#token=${token("agent", "frames")}&at=12/${options.centre}`, {
    ...desktop,
    flags: options.gpu ? ["--enable-gpu"] : undefined,
    before: (page) => page.addInitScript(recorder),
  });
  const moving = async () => {
    const [free = 0, busy = 0] = (await page.locator(".legend b").allTextContents()).map((n) => Number(n.replace(/\D/g, "")));
    return free + busy;
  };
  await eventually(async () => {
    if ((await moving()) < count) throw new Error(`only ${await moving()} riders are fresh and in view`);
  });
  const results: Record<string, object> = {};
  for (const grouped of [true, false]) {
    const name = grouped ? "clusters" : "every rider";
    await page.getByLabel("Group").setChecked(grouped);
    await pause(interval);
    results[name] = { ...(await measure(page, () => pause(seconds * 1000))), "in view": await moving() };
    results[`${name}, dragged`] = { ...(await measure(page, () => drag(page))), "in view": await moving() };
    if (options.shots) await page.screenshot({ path: `${options.shots}/${name}.png` });
  }
  const renderer = `(gl => gl.getParameter(gl.getExtension("WEBGL_debug_renderer_info").UNMASKED_RENDERER_WEBGL))(new OffscreenCanvas(1, 1).getContext("webgl2"))`;
  console.log(`${count} riders, ${seconds} s each, 1440 by 900, drawn by ${await page.evaluate(renderer)}`);
  console.table(results);
});

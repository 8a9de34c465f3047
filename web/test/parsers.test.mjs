// What the pages read, on seeded random input. It needs no browser.
import assert from "node:assert/strict";
import { test } from "node:test";
import { register } from "tsx/esm/api";

Object.assign(globalThis, { location: { pathname: "/map", hash: "" }, addEventListener() {} });
register();
const { Cell } = await import("../src/map/fleet/batch.js");
const { parseAt } = await import("../src/map/view.js");
const { readPlace, written } = await import("../src/order/view.js");
const { claimsIn } = await import("../src/shared/session.js");
const { readLink } = await import("../src/track/link.js");

let seed = Number(process.env.SEED ?? 1);
function below(n) {
  seed = (seed * 48271) % 2147483647;
  return Math.floor((seed / 2147483647) * n);
}
const pick = (list) => list[below(list.length)];
const some = (most, make) => Array.from({ length: below(most + 1) }, make);
const anyID = () => ["r", ...some(40, () => pick([...'a-_.~?>%"éத🛵']))].join("");
const base64 = (text) => Buffer.from(text).toString("base64url");
const spoil = (text) => [...text].map((c) => (below(8) ? c : pick(["", ".", "-", "/", "e9", "%", "é", " ", c + c]))).join("");
const often = (name, check) => test(name, () => Array.from({ length: 500 }, check));

const unsigned = (n) => (n < 128 ? [n] : [(n % 128) + 128, ...unsigned(Math.floor(n / 128))]);
const signed = (n) => unsigned(n < 0 ? -2 * n - 1 : 2 * n);

/** A batch of random changes, as docs/pages.md describes it. It makes the same changes to `slots`. */
function batch(slots, snapshot) {
  const sent = 1.8e12 + below(1e9);
  if (snapshot) slots.clear();
  const records = some(20, () => {
    const slot = below(8) * 1000;
    const last = slots.get(slot);
    if (last && !below(4)) return slots.delete(slot) && unsigned(slot * 4);
    const [id, age, busy] = [last?.id ?? anyID(), below(1e6), below(2)];
    const mark = { id, lat: below(170e6) - 85e6, lon: below(360e6) - 180e6, ts: sent - age * 100, busy: busy === 1 };
    slots.set(slot, mark);
    return [
      ...(last ? unsigned(slot * 4 + 1) : [...unsigned(slot * 4 + 2), ...unsigned(Buffer.byteLength(id)), ...Buffer.from(id)]),
      ...signed(mark.lat - (last?.lat ?? 0)),
      ...signed(mark.lon - (last?.lon ?? 0)),
      ...unsigned(age * 2 + busy),
    ];
  });
  return Uint8Array.from([1, Number(snapshot), ...unsigned(sent), ...records.flat()]);
}

function watch() {
  const shown = new Set();
  const tell = { enter: (m) => shown.add(m), move: (m) => assert(shown.has(m)), leave: (m) => assert(shown.delete(m)) };
  return { shown, cell: new Cell(tell) };
}

often("a cell shows what its batches say", () => {
  const [slots, { shown, cell }] = [new Map(), watch()];
  for (const snapshot of [true, false, !below(2), false]) {
    cell.read(batch(slots, snapshot));
    assert.deepEqual([...shown], [...slots.values()]);
  }
});

often("a damaged batch is refused or read, and the next snapshot leaves nothing of it", () => {
  const [slots, { shown, cell }] = [new Map(), watch()];
  const bytes = batch(slots, true).map((byte, i) => (i < 2 || below(30) ? byte : below(256)));
  try {
    cell.read(bytes.subarray(0, 2 + below(2 * bytes.length)));
  } catch (error) {
    assert.match(error.message, /^A map batch/);
  }
  cell.read(batch(slots, true));
  assert.deepEqual([...shown], [...slots.values()]);
});

often("a link gives its order whatever follows it, and a spoiled one never throws", () => {
  const order = anyID();
  const key = `${base64(order)}.${base64(anyID())}`;
  assert.deepEqual(readLink(`#${key}${pick(["", ".", ")", "!?"])}`), { key, order });
  const spoiled = `#${spoil(key)}`;
  assert(spoiled.startsWith(`#${readLink(spoiled)?.key ?? ""}`));
});

often("a token gives its subject, and a spoiled one gives some text", () => {
  const id = anyID();
  const claims = JSON.stringify({ sub: id, role: "agent" });
  assert.deepEqual(claimsIn(`eyJ.${base64(claims)}.x`), { id, role: "agent" });
  for (const payload of [spoil(base64(claims)), base64(spoil(claims)), base64(pick(["null", "7", '{"sub":{"toString":0}}']))]) {
    assert.equal(typeof claimsIn(`eyJ.${payload}.x`).id, "string");
  }
});

often("a place is read as it was written, and a spoiled one is on the map or refused", () => {
  const place = { lat: (below(170e5) - 85e5) / 1e5, lon: (below(360e5) - 180e5) / 1e5 };
  const at = `14/${place.lat}/${place.lon}`;
  assert.deepEqual([readPlace(written(place)), parseAt({ at })], [place, { zoom: 14, center: place }]);
  for (const read of [readPlace(spoil(written(place))), parseAt({ at: spoil(at) })?.center]) {
    assert(!read || (Math.abs(read.lat) <= 90 && Math.abs(read.lon) <= 180));
  }
});

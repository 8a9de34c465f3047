// The tracking page's rules, which need no browser.
import assert from "node:assert/strict";
import { test } from "node:test";
import { register } from "tsx/esm/api";
import { at } from "./tracking.mjs";

register();
const { hear } = await import("../src/track/delivery.js");
const { distance, length, pointOf } = await import("../src/track/line.js");
const { Ride } = await import("../src/track/ride.js");
const { arrival } = await import("../src/track/words.js");

const point = (/** @type {number} */ east, /** @type {number} */ north) => pointOf(at(east, north));
const fix = (/** @type {number} */ ts, /** @type {number} */ east, /** @type {number} */ north) => ({ ts, ...at(east, north) });
const order = /** @type {const} */ ({ type: "state", id: "o", state: "READY", version: 5, rider: "a", assigned_at: 1 });

test("a new connection never takes the page backwards, or gives one rider another's position", () => {
  const known = { order, fix: fix(9, 0, 0) };
  assert.equal(hear(known, { ...order, version: 4, rider: "b" }), known);
  assert.equal(hear(known, { type: "position", ...fix(8, 50, 0) }), known);
  assert.equal(hear(known, order)?.fix, known.fix);
  for (const change of [{ rider: "b" }, { rider: undefined }, { assigned_at: 2 }]) {
    assert.equal(hear(known, { ...order, version: 7, ...change })?.fix, undefined);
  }
});

test("the marker never jumps, and ends at the latest fix", () => {
  let seed = 1;
  const random = () => {
    seed = (seed * 48_271) % 2_147_483_647;
    return seed / 2_147_483_647;
  };
  const ride = new Ride(fix(0, 0, 0));
  for (let time = 0, i = 0; i < 500; i++) {
    time += 1 + random() * 8000;
    const [before] = ride.remaining(time);
    if (random() < 0.3) ride.follow([pointOf(ride.fix), point(random() * 100, random() * 100), point(50, 50), point(50, 50)]);
    ride.moveTo(fix(time, random() * 100, random() * 100), time, true);
    assert(distance(before, ride.remaining(time)[0]) < 0.01);
    assert(distance(pointOf(ride.fix), ride.remaining(time + 6000)[0]) <= (ride.route ? 25.01 : 0));
  }
});

test("it does not glide after a silence, or when asked to keep still", () => {
  const ride = new Ride(fix(0, 0, 0));
  ride.moveTo(fix(60_000, 0, 500), 0, true);
  assert.deepEqual(ride.remaining(0), [point(0, 500)]);
  ride.moveTo(fix(64_000, 0, 530), 0, false);
  assert.deepEqual(ride.remaining(0), [point(0, 530)]);
});

test("a fix between the sides of a divided road does not skip the turn", () => {
  const ride = new Ride(fix(0, 0, 0));
  ride.follow([point(0, 0), point(0, 200), point(12, 200), point(12, -100)]);
  ride.moveTo(fix(4000, 9, 30), 0, true);
  assert.equal(ride.route && Math.round(length(ride.route)), 170 + 12 + 300);
});

test("a rider who waits in a yard, away from the road, keeps the route", () => {
  const ride = new Ride(fix(0, 0, 0));
  ride.follow([point(80, 0), point(80, 500)]);
  ride.moveTo(fix(4000, -3, 4), 0, true);
  assert.equal(ride.route && Math.round(length(ride.route)), 580);
});

test("the countdown never reaches nought, and stops once the estimate is well past", () => {
  const minute = 60_000;
  const due = (/** @type {number} */ left) => arrival({ ...order, eta: 1e12 }, 1e12 - left * minute);
  assert.deepEqual(
    [200, 12.4, 0.1, -1, -3].map((left) => due(left)?.minutes),
    [undefined, 12, 1, 1, undefined],
  );
  assert.equal(due(-3)?.sentence, "Taking longer than expected");
  assert.equal(arrival({ ...order, eta: 1e12, promised_at: 1e12 }, 1e12 - minute)?.missed, undefined);
});

// What the tracking page's tests share.
import assert from "node:assert/strict";
import { eventually } from "./harness.mjs";

/** @import { Page } from "playwright-core" */

/** A place so many metres east and north of the restaurant. @param {number} east @param {number} north */
export function at(east, north) {
  return { lat: 17.7 + north / 111_195, lon: 83.3 + east / 111_195 / Math.cos((17.7 * Math.PI) / 180) };
}

export const places = { pickup: at(0, 0), dropoff: at(600, 600) };

/** Runs in the page: where the rider's marker is, in metres east and north, by the two pins. */
export function marker() {
  const [rider, from, to] = ["Your rider", "Restaurant", "Your door"].map((name) => {
    const box = document.querySelector(`[role=img][aria-label="${name}"]`)?.getBoundingClientRect();
    return box && { x: box.x + box.width / 2, y: box.y + box.height / 2 };
  });
  if (!rider || !from || !to) return undefined;
  return { east: (600 * (rider.x - from.x)) / (to.x - from.x), north: (600 * (rider.y - from.y)) / (to.y - from.y) };
}

/** @param {Page} page @param {number} east @param {number} north */
export function markerReaches(page, east, north) {
  return eventually(async () => {
    const seen = await page.evaluate(marker);
    assert(seen && Math.hypot(seen.east - east, seen.north - north) < 5, `the marker is at ${JSON.stringify(seen)}`);
  });
}

/** Waits for text to be shown. @param {Page} page @param {string | RegExp} text */
export function says(page, text) {
  return page.getByRole("main").getByText(text, { exact: true }).waitFor();
}

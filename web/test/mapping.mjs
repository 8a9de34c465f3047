// What the live map's tests share.
import assert from "node:assert/strict";
import { eventually } from "./harness.mjs";

/** @import { Page } from "playwright-core" */
/** @typedef {{ lat: number, lon: number }} Place */

/** The colours that riders are drawn in. */
const colours = { free: [0x12, 0x94, 0x6a], busy: [0xe2, 0x57, 0x0f], stale: [0x7d, 0x74, 0x6b] };

/** @param {Page} page */
export const fragment = (page) => new URLSearchParams(new URL(page.url()).hash.slice(1));

/** Navigates within the page. @param {Page} page @param {Record<string, string>} view */
export const visit = (page, view) => page.evaluate((to) => location.assign(`#${to}`), String(new URLSearchParams(view)));

/** A place in Web Mercator, from 0 to 1. @param {Place} place */
export function mercator({ lat, lon }) {
  return { x: lon / 360 + 0.5, y: 0.5 - Math.asinh(Math.tan((lat * Math.PI) / 180)) / (2 * Math.PI) };
}

/** How many pixels right of and below the map's centre a place belongs, by the address bar. @param {Page} page @param {Place} place */
export function offsetOf(page, place) {
  const [zoom = 0, lat = 0, lon = 0] = String(fragment(page).get("at")).split("/").map(Number);
  const [centre, point] = [mercator({ lat, lon }), mercator(place)];
  return { x: (point.x - centre.x) * 512 * 2 ** zoom, y: (point.y - centre.y) * 512 * 2 ** zoom };
}

/**
 * Runs in the page: the middle of the pixels of one colour within `reach` of a point, all measured from the map's centre.
 * @param {{ colour: number[], x: number, y: number, reach: number }} sought
 */
function findColour({ colour, x, y, reach }) {
  const canvas = /** @type {HTMLCanvasElement} */ (document.querySelector("canvas.riders"));
  const [left, top] = [Math.round(canvas.width / 2 + x - reach), Math.round(canvas.height / 2 + y - reach)];
  const pixels = canvas.getContext("2d")?.getImageData(left, top, 2 * reach, 2 * reach).data ?? [];
  const sum = { x: 0, y: 0, count: 0 };
  for (let i = 0; i < pixels.length / 4; i++) {
    if (![...colour, 255].every((value, channel) => Math.abs(Number(pixels[4 * i + channel]) - value) < 8)) continue;
    sum.x += left + (i % (2 * reach)) + 0.5 - canvas.width / 2;
    sum.y += top + Math.floor(i / (2 * reach)) + 0.5 - canvas.height / 2;
    sum.count++;
  }
  return sum.count ? { x: sum.x / sum.count, y: sum.y / sum.count } : undefined;
}

/** Where the map shows a look near a place, in pixels from it. @param {Page} page @param {keyof typeof colours} look @param {Place} place */
export async function drawnNear(page, look, place, reach = 20) {
  const { x, y } = offsetOf(page, place);
  const found = await page.evaluate(findColour, { colour: colours[look], x, y, reach });
  return found && { x: found.x - x, y: found.y - y };
}

/** Waits until a rider with this look is drawn at a place. @param {Page} page @param {keyof typeof colours} look @param {Place} place */
export function drawnAt(page, look, place) {
  return eventually(async () => {
    const off = await drawnNear(page, look, place);
    assert(off && Math.hypot(off.x, off.y) < 3, `the ${look} mark is off by ${JSON.stringify(off)}`);
  });
}

/** @param {Page} page @param {Place} place */
export async function clickOn(page, place) {
  const box = await page.locator("canvas.riders").boundingBox();
  const { x, y } = offsetOf(page, place);
  assert(box);
  await page.mouse.click(box.x + box.width / 2 + x, box.y + box.height / 2 + y);
}

/** Waits until the legend has these counts. @param {Page} page @param {string} counts */
export function legendReads(page, counts) {
  return eventually(async () => assert.equal((await page.locator(".legend li").allTextContents()).join(", "), counts));
}

/** Presses Tab until the focus is on something with this name. @param {Page} page @param {string | RegExp} name */
export async function tabTo(page, name, key = "Tab") {
  for (let presses = 0; presses < 60; presses++) {
    await page.keyboard.press(key);
    const focused = await page.evaluate(() => {
      const element = /** @type {HTMLInputElement} */ (document.activeElement);
      return element === document.body ? "" : (element.ariaLabel ?? (element.labels?.[0] ?? element).textContent);
    });
    if (typeof name === "string" ? focused === name : name.test(focused)) return;
  }
  assert.fail(`the keyboard never reached ${name}`);
}

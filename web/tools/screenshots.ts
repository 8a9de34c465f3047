// Makes docs/images/map.png and track.png from `tiffin demo`, to which any arguments are passed: npm run screenshots
import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import type { Page } from "playwright-core";
import { desktop, eventually, open, phone, run, scoped } from "../test/harness.mjs";
import { shrink } from "./palette";

const folder = fileURLToPath(new URL("../../docs/images/", import.meta.url));

await scoped(async (scope) => {
  let printed = "";
  run(scope, ["demo", "--http", "127.0.0.1:0", "--mqtt", "127.0.0.1:0", ...process.argv.slice(2)], (text) => {
    printed += text;
  });
  const link = (name: string) => eventually(() => printed.match(`  ${name} +(http\\S+)\\n`)?.[1] ?? assert.fail(printed));
  mkdirSync(folder, { recursive: true });

  await scoped(async (scope) => {
    const page = await open(scope, await link("Tracking"), { ...phone, deviceScaleFactor: 2, locale: "en-IN" });
    await page.getByRole("heading", { name: "On its way to you" }).waitFor({ timeout: 15 * 60_000 });
    await page.getByRole("img", { name: "Your rider" }).waitFor();
    await page.waitForTimeout(30_000); // for the rider to get clear of the restaurant
    await save(page, "track.png");
  });
  const page = await open(scope, await link("Live map"), desktop);
  await page.locator("canvas").first().waitFor();
  await save(page, "map.png");
});

async function save(page: Page, name: string): Promise<void> {
  await page.waitForTimeout(12_000); // for the tiles to be drawn, and the riders to get going
  writeFileSync(folder + name, await shrink(page, await page.screenshot()));
  console.log(folder + name);
}

// The live map's lists and panels, against the real binary.
import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { test } from "node:test";
import { checkAccessibility, eventually, open, phone, serve, token } from "./harness.mjs";
import { fragment, tabTo, visit } from "./mapping.mjs";
import { at, markerReaches, places, says } from "./tracking.mjs";

const [id, first, restaurant, agent] = ["<b>№1&amp;?%", "<img><u>rider", '"><script>alert(1)', "<i>agént"];
const path = (kind, name, rest = "") => `/v1/${kind}/${encodeURIComponent(name)}${rest}`;
const minute = 60_000;

test("an agent at work", async (t) => {
  const server = await serve(t);
  const began = Date.now() - 20 * minute;
  // Twelve fixes 10 s apart, five minutes of silence, and twelve more, of which one is 30 km away.
  const ride = Array.from({ length: 24 }, (_, i) => ({
    ts: began + i * 10_000 + (i >= 12 ? 5 * minute : 0),
    ...at(i === 18 ? 30_000 : 0, 1200 - 50 * i),
    speed: 5,
  }));
  await server.shift(first);
  await server.call("POST", path("riders", first, "/fixes"), ride);
  const due = { customer: "c", restaurant, ...places, ready_at: Date.now() - 120 * minute };
  const order = await server.call("PUT", path("orders", id), { ...due, rider: first });

  const page = await open(t, `${server.url}/map#token=${token("agent", agent)}`, {
    viewport: { width: 1280, height: 720 },
    reducedMotion: "reduce",
    permissions: ["clipboard-read", "clipboard-write"],
    locale: "en-GB",
    timezoneId: "Asia/Kolkata",
    expected: /status of 40[49]/,
  });
  const [panel, dialog] = [page.locator(".panel"), page.getByRole("dialog")];
  const shows = (text) => panel.getByText(text).first().waitFor();
  const press = (name, within = page) => within.getByRole("button", { name, exact: true }).click();
  const copied = () => page.evaluate("navigator.clipboard.readText()");
  const looks = async () => (await server.call("GET", "/v1/audit")).entries.filter((act) => act.action === "get-history");
  const plain = async () => assert.equal(await page.locator("body img, body script, i, u, b b").count(), 0);

  await t.test("the lists lead to an order, whose names stay text", async () => {
    await press("1 Silent rider");
    assert.equal(fragment(page).get("list"), "silent");
    await page.getByRole("list", { name: "Silent rider" }).getByText(id).click();
    for (const text of [id, first, restaurant, "The rider went silent before pickup.", "by tests (service)", "Late."])
      await shows(text);
    await plain();
    await press("Copy tracking link");
    await eventually(async () => assert.equal(await copied(), order.track_url));
    await checkAccessibility(page);
  });

  await t.test("the route grows with each fix, from one look at the history", async () => {
    await eventually(async () => assert.equal((await looks()).length, 1));
    await server.publish(first, at(0, 50));
    await shows(/seen (just now|\d+ s ago)/);
    await server.publish(first, { ...at(0, 10), ts: Date.now() + 3000 });
    await shows(/^40 m$/);
    assert.equal((await looks()).length, 1);
  });

  await t.test("by keyboard alone, an order is found and reassigned, and the customer's page follows", async () => {
    const customer = await page
      .context()
      .browser()
      .newPage({ ...phone, reducedMotion: "reduce" });
    await customer.goto(order.track_url);
    await says(customer, first);
    await page.keyboard.press("Escape");
    await panel.waitFor({ state: "detached" });
    await page.keyboard.press("/");
    await page.keyboard.type("1&AMP");
    await page.getByRole("option", { name: id }).waitFor();
    await checkAccessibility(page);
    await page.keyboard.press("Enter");
    await shows("Timeline");
    await tabTo(page, "Reassign");
    for (const [rider, place] of [
      ["farther", at(900, 0)],
      ["nearer", at(200, 100)],
    ]) {
      await server.shift(rider);
      // After the first rider's last fix, which lies ahead: a customer is never shown an earlier one.
      await server.publish(rider, { ...place, ts: Date.now() + 3001 });
    }
    await page.keyboard.press("Enter");
    await dialog.getByRole("radio").first().waitFor();
    assert.deepEqual(await dialog.locator(".row :is(.clipped, .soft)").allTextContents(), [
      "nearer",
      "220 m",
      "farther",
      "900 m",
    ]);
    await tabTo(page, /^nearer/);
    await page.keyboard.press("Space");
    await checkAccessibility(page);
    await page.keyboard.press("Enter");
    await shows("Reassigned to nearer");
    await shows(`by ${agent} (agent)`);
    await shows(`${agent} assigned ${id} to nearer`);
    assert.equal(await page.locator(":focus").textContent(), "Reassign");
    await says(customer, "nearer");
    await markerReaches(customer, 200, 100);
    await customer.close();
  });

  await t.test("a mistyped rider is refused, and a colleague's move is never overwritten", async () => {
    await press("Reassign");
    await dialog.getByLabel("Or another rider’s id").fill("fartehr");
    await press("Assign", dialog);
    await dialog.getByText("No rider with this id").waitFor();
    await server.move(id, "assign", { rider: first });
    await dialog.getByLabel("Or another rider’s id").fill("farther");
    await press("Assign", dialog);
    await dialog.getByText("The order has just changed").waitFor();
    assert.equal((await server.call("GET", path("orders", id))).rider, first);
    await press("Assign", dialog);
    await shows("Reassigned to farther");
  });

  await t.test("cancelling asks first", async () => {
    await press("Cancel order");
    await page.keyboard.press("Escape");
    await dialog.waitFor({ state: "detached" });
    assert.equal((await server.call("GET", path("orders", id))).state, "ACCEPTED");
    await press("Cancel order");
    await press("Cancel the order", dialog);
    await shows(`${agent} cancelled`);
    assert.equal((await server.call("GET", path("orders", id))).state, "CANCELLED");
    assert.deepEqual(await panel.locator(".actions button").allTextContents(), ["Copy tracking link"]);
    await page.getByRole("button", { name: "0 Late" }).waitFor();
  });

  await t.test("a delivery says how far from the door it was tapped", async () => {
    await server.shift("hasty");
    await server.call("PUT", path("orders", "early"), { customer: "c", ...places, rider: "hasty" });
    await server.call("POST", path("riders", "hasty", "/fixes"), { ts: Date.now(), ...at(600, 300) });
    for (const type of ["pickup", "deliver"]) await server.move("early", type);
    await visit(page, { order: "early" });
    await shows(/^Delivered, (299|300|301) m from the door$/);
  });

  await t.test("a rider's panel says why they can't be seen", async () => {
    await server.shift("coarse");
    await server.publish("coarse", { ...at(0, 0), acc: 900 });
    await visit(page, { rider: "coarse" });
    for (const text of ["Why can’t I see this rider?", "Its accuracy is worse than 200 m."]) await shows(text);
    await checkAccessibility(page);
    await visit(page, { rider: "nobody" });
    await shows("No rider with this id has had a shift or an order.");
    await visit(page, { order: "nothing" });
    await shows("No order has this id.");
  });

  await t.test("a history has a slider, with its gap and suspect fix marked, at an address of its own", async () => {
    const [slider, time] = [
      panel.getByRole("slider"),
      new Intl.DateTimeFormat("en-GB", { timeStyle: "medium", timeZone: "Asia/Kolkata" }),
    ];
    const reads = (fix, words) =>
      eventually(async () => assert((await slider.getAttribute("aria-valuetext")).endsWith(`${time.format(fix.ts)}. ${words}`)));
    const before = (await looks()).length;
    await visit(page, { rider: first, tab: "history", from: String(began), to: String(began + 15 * minute) });
    await shows("1.1 km · 24 fixes");
    await reads(ride[23], "18 km/h");
    await panel.getByRole("button", { name: "Gap. No fixes for 5 min" }).click();
    await reads({ ts: ride[11].ts + 1 }, "No fixes for 5 min");
    await panel.getByRole("button", { name: "Suspect." }).click();
    await reads(ride[18], "Suspect. Reaching it needs an impossible speed.");
    await tabTo(page, "Time", "Shift+Tab");
    await page.keyboard.press("Home");
    await page.keyboard.press("ArrowRight");
    await reads(ride[1], "18 km/h");
    assert((await page.locator(".pin.cursor").textContent()).endsWith(time.format(ride[1].ts)));
    await eventually(() => assert.equal(fragment(page).get("t"), String(ride[1].ts)));
    assert.equal((await looks()).length, before + 1);
    await checkAccessibility(page);
    await plain();

    await press("Copy a link to this view");
    await eventually(async () => assert.match(await copied(), /&t=\d+/));
    const link = await copied();
    await page.goto("about:blank");
    await page.goto(link);
    await reads(ride[1], "18 km/h");
  });

  await t.test("a history is exported, and the audit trail shows it", async () => {
    const [download] = await Promise.all([page.waitForEvent("download"), press("CSV")]);
    const rows = (await readFile(await download.path(), "utf8")).trim().split("\n").slice(1);
    assert.deepEqual(
      rows.map((row) => Number(row.split(",")[0])),
      ride.map((fix) => fix.ts),
    );
    await page.getByRole("link", { name: "Audit trail" }).click();
    for (const act of [`exported ${first}’s history as CSV`, `looked at ${first}’s history`, "Refused"]) await shows(act);
    await plain();
    await panel.getByLabel("Agent’s id").fill("another");
    await page.keyboard.press("Enter");
    await shows("Nothing has been recorded.");
  });

  await t.test("a stock app is set up from the rider's panel, and revoked", async () => {
    await server.shift("stock");
    await visit(page, { rider: "stock", tab: "phones" });
    await panel.getByLabel("The phone’s name").fill("<u>spare</u>");
    await press("Set up a phone");
    const code = dialog.getByRole("img", { name: "QR code that sets up Traccar Client" });
    await eventually(async () => assert(await code.evaluate((image) => image.naturalWidth)));
    await checkAccessibility(page);
    await press("Copy setup link");
    const link = await eventually(async () => (await copied()).match(/.*osmand.*/)[0]);
    const url = new URL(link).searchParams.get("url") ?? link.split("?")[0];
    const send = async () => (await fetch(`${url}?lat=17.7&lon=83.3&timestamp=${Date.now()}`, { method: "POST" })).status;
    assert.equal(await send(), 200);
    assert((await server.call("GET", "/v1/riders/stock")).fresh);
    await press("Done");
    await press("Revoke <u>spare</u>");
    await press("Revoke it");
    await shows(/^Revoked/);
    assert.equal(await send(), 401);
    await plain();
    await panel.getByRole("link", { name: "Audit" }).click();
    for (const act of ["set up a phone for stock", "revoked a phone of stock"]) await shows(act);
  });

  await t.test("an order that dispatch gave out says why, with the candidates' scores", async () => {
    // Far from the other riders, and at the door of one of these two.
    const [pickup, dropoff] = [at(0, 300_000), at(500, 300_000)];
    const riders = { winner: pickup, "runner-up": at(-700, 300_000) };
    for (const rider in riders) await server.shift(rider);
    const report = () =>
      Promise.all(
        Object.entries(riders).map(([rider, place]) =>
          server.call("POST", path("riders", rider, "/fixes"), { ts: Date.now(), ...place }),
        ),
      );
    await report();
    await server.call("PUT", "/v1/orders/auto", { customer: "c", pickup, dropoff, ready_at: Date.now() });
    await visit(page, { order: "auto" });
    const offer = await eventually(async () => {
      await report();
      const [offer] = (await server.call("GET", "/v1/orders/auto/dispatch")).offers;
      return { ...offer, ...(await server.call("POST", `/v1/offers/${offer.id}/accept`)) };
    });
    for (const text of ["Why this rider", "Assigned to winner", offer.why]) await shows(text);
    const rows = await panel.getByRole("list", { name: "Candidates" }).locator(".line").allTextContents();
    const [first, second] = offer.candidates.map(({ score }) => (Math.round(score * 10) / 10).toFixed(1).replace("-", "−"));
    assert.deepEqual(rows, [`winnerChosen${first} min`, `runner-up${second} min`]);
    await shows(/^Arrives in \d+ min$/);
    await shows("Promised by");
    await checkAccessibility(page);
  });

  await t.test("on a phone, nothing spills over the sides, even with the longest id", async () => {
    const long = "W".repeat(128);
    await server.call("PUT", path("orders", long), { ...due, rider: long });
    await page.setViewportSize({ width: 340, height: 700 });
    for (const view of [{ list: "late" }, { order: long }, { rider: long }]) {
      await visit(page, view);
      await page.locator(".side, .panel").getByText(long).locator("visible=true").first().waitFor();
      const spilling = () =>
        [...document.querySelectorAll("html, .bar, .side, .content")].filter((e) => e.scrollWidth > e.clientWidth).length;
      assert.equal(await page.evaluate(spilling), 0);
    }
    await checkAccessibility(page);
  });
});

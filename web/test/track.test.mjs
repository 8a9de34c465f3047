// The tracking page, against the real binary.
import assert from "node:assert/strict";
import { test } from "node:test";
import { checkAccessibility, eventually, open, phone, serve } from "./harness.mjs";
import { at, markerReaches, places, says } from "./tracking.mjs";

const [id, first, restaurant] = ["<b>№1&amp;?%", "<img><u>rider", '"><script>alert(1)'];

test("a delivery, from the kitchen to the door", async (t) => {
  const server = await serve(t);
  const order = await server.call("PUT", `/v1/orders/${encodeURIComponent(id)}`, { customer: "c", restaurant, ...places });
  const key = new URL(order.track_url).hash.slice(1);
  /** @type {string[]} */
  const requests = [];
  let releaseTheMap = () => {};
  const page = await open(t, order.track_url, {
    ...phone,
    reducedMotion: "reduce",
    async before(page) {
      await page.addInitScript("{ const real = Date.now; window.skew = 3600e3; Date.now = () => real() + skew }");
      const held = new Promise((resolve) => {
        releaseTheMap = () => resolve(undefined);
      });
      await page.route("**/assets/chunk-*", async (route) => {
        const response = await route.fetch();
        if ((await response.text()).includes("maplibregl-canvas")) await held;
        await route.fulfill({ response });
      });
      page.on("websocket", (socket) => requests.push(socket.url()));
      page.context().on("request", (request) => {
        const { authorization, ...headers } = request.headers();
        const allowed = request.url().endsWith("/route") ? "" : authorization;
        requests.push(JSON.stringify([request.url(), headers, allowed, request.postData()]));
      });
    },
  });
  const [map, rider] = [
    page.getByRole("region", { name: "Map of your delivery" }),
    page.getByRole("img", { name: "Your rider" }),
  ];
  const recentre = page.getByRole("button", { name: "Recentre" });

  await t.test("the words come before the map's code", async () => {
    await says(page, "Preparing your food");
    await says(page, "No rider yet");
    assert.equal(await map.count(), 0);
    releaseTheMap();
    await page.getByRole("img", { name: "Your door" }).waitFor();
    assert.equal(await rider.count(), 0);
  });

  await t.test("the marker follows a published fix, though the phone's clock is an hour out", async () => {
    await server.shift(first);
    await server.move(id, "assign", { rider: first });
    await says(page, "Waiting for their location");
    const route = page.waitForResponse(/\/route$/);
    await server.publish(first, { ...at(100, 300), ts: Date.now() - 10_000 });
    await markerReaches(page, 100, 300);
    await server.publish(first, at(100, 230));
    await says(page, "Live");
    await says(page, "250 m from the restaurant");
    await markerReaches(page, 100, 230);
    await says(page, /^Arriving around/);
    assert.equal((await route).status(), 204); // the key is good for it, but this server has no roads
  });

  await t.test("names stay text", async () => {
    for (const name of [id, first, restaurant]) await says(page, name);
    assert.equal(await page.locator("body img, body script, .sheet b, u").count(), 0);
  });

  await t.test("the keyboard moves the map and brings it back, and axe finds no fault", async () => {
    const door = () => page.getByRole("img", { name: "Your door" }).boundingBox();
    const before = await door();
    await page.keyboard.press("Tab");
    await page.keyboard.press("ArrowLeft");
    await recentre.waitFor();
    assert.notDeepEqual(await door(), before);
    await checkAccessibility(page);
    await page.keyboard.press("Tab");
    await page.keyboard.press("Enter");
    await recentre.waitFor({ state: "detached" });
    await eventually(async () => assert(Math.abs(Number((await door())?.x) - Number(before?.x)) < 2));
    assert(await map.evaluate((element) => element === document.activeElement));
  });

  await t.test("a position grows old", async () => {
    await page.evaluate("skew += 5 * 60e3");
    await says(page, /^Location from [56] min ago$/);
    assert.equal(await page.getByText("Live", { exact: true }).count(), 0);
    await page.locator(".puck.old").waitFor();
    await page.evaluate("skew -= 5 * 60e3");
  });

  await t.test("it follows the new rider, and never the old one again", async () => {
    await server.shift("second");
    await server.move(id, "assign", { rider: "second" });
    await says(page, "second");
    await rider.waitFor({ state: "detached" });
    await server.publish("second", at(200, 100));
    await server.publish(first, at(100, 225));
    await server.move(id, "pickup");
    await says(page, "On its way to you");
    await markerReaches(page, 200, 100);
  });

  await t.test("it recovers when the server restarts", async () => {
    await server.stop();
    await says(page, "Connection lost. Reconnecting…");
    assert.equal(await page.getByText("Live", { exact: true }).count(), 0);
    await server.start();
    await server.publish("second", { ...at(240, 150), ts: Date.now() + 10_000 });
    await markerReaches(page, 240, 150);
    await says(page, "Live");
    assert.equal(await page.getByText("Reconnecting").count(), 0);
  });

  await t.test("a finished order shows nothing, then or later", async () => {
    const showsNothing = async () => {
      await says(page, "Enjoy your meal.");
      assert.equal(await page.locator("canvas, [role=img]").count(), 0);
      assert.doesNotMatch(await page.innerText("body"), /second|alert|from you/);
    };
    await server.move(id, "deliver");
    await showsNothing();
    await page.reload();
    await showsNothing();
    assert.equal(await page.title(), "Delivered");
    await checkAccessibility(page);
  });

  await t.test("the key is in no request, log or store", async () => {
    const sent = requests.join("\n");
    assert.match(sent, /basemap\.json/);
    assert.doesNotMatch(sent, /"referer":"[^"]/);
    const stored = JSON.stringify(await page.context().storageState());
    for (const text of [sent, server.log, stored]) assert(text && !text.includes(String(key.split(".")[1])), text);
  });
});

test("without WebGL", async (t) => {
  const server = await serve(t);
  await server.shift("r");
  const order = await server.call("PUT", "/v1/orders/o", { customer: "c", rider: "r", ...places });
  const page = await open(t, `${order.track_url}).`, { flags: ["--disable-3d-apis"] }); // as a chat app might link it

  await t.test("the words keep up", async () => {
    await says(page, /The map can’t be shown/);
    await server.publish("r", at(0, 1200));
    await says(page, "1.2 km from the restaurant");
    await checkAccessibility(page);
    await server.move("o", "cancel");
    await says(page, "Order cancelled");
  });

  await t.test("a bad link says so", async () => {
    const [address, key] = order.track_url.split("#");
    for (const bad of [key.slice(0, -1), `cA${key.slice(2)}`, "", "a.b", "%"]) {
      await page.goto(`${address}#${bad}`);
      await says(page, "This link doesn’t work");
      await page.goto(order.track_url);
      await says(page, "Order cancelled");
    }
    await page.goto(address);
    await says(page, "This link doesn’t work");
    await checkAccessibility(page);
  });
});

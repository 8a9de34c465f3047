// The live map's riders, its addresses and signing in, against the real binary.
import assert from "node:assert/strict";
import { test } from "node:test";
import mqtt from "mqtt";
import { checkAccessibility, eventually, open, serve, token } from "./harness.mjs";
import { clickOn, drawnAt, drawnNear, fragment, legendReads, mercator, offsetOf, visit } from "./mapping.mjs";
import { at, places } from "./tracking.mjs";

test("riders on the map", async (t) => {
  const server = await serve(t);
  const agent = token("agent", "agent-1");
  const home = "16.00/17.70000/83.30000";
  /** The topics that the page is subscribed to, read from its packets. @type {Set<string>} */
  const topics = new Set();
  /** @type {string[]} */
  const requests = [];
  const page = await open(t, `${server.url}/map#at=${home}`, {
    viewport: { width: 1000, height: 640 },
    locale: "en-GB",
    expected: /status of 40[13]/,
    async before(page) {
      await page.addInitScript("{ const real = Date.now; window.skew = -3600e3; Date.now = () => real() + skew }");
      page.on("request", (request) => requests.push(request.url()));
      page.on("websocket", (socket) => {
        topics.clear();
        socket.on("framesent", ({ payload }) => {
          // In a SUBSCRIBE, and not in an UNSUBSCRIBE, a byte of options follows the topic.
          for (const [, topic, next] of payload.toString("latin1").matchAll(/(map\/\d+\/\d+\/\d+)(.?)/gs)) {
            topics[next === "\0" ? "add" : "delete"](topic);
          }
        });
      });
    },
  });
  /** @param {string} text */
  const signIn = async (text) => {
    await page.getByLabel("Agent token").fill(text);
    await page.keyboard.press("Enter");
  };

  await t.test("the form says why a token is no good", async () => {
    await signIn("hunter2");
    await page.getByText("That is not a token.").waitFor();
    await signIn(token("agent", "agent-1", -600));
    await page.getByText("The token was refused.").waitFor();
    await signIn(token("rider", "r1"));
    await page.getByText("That token is not an agent’s.").waitFor();
    assert.equal(await page.evaluate("localStorage.length"), 0);
    await checkAccessibility(page);
    await signIn(` Bearer ${agent} `);
    await legendReads(page, "0 free, 0 busy, 0 stale");
    assert.equal(fragment(page).get("at"), home);
  });

  await t.test("a marker glides to a published fix, though this computer's clock is an hour out", async () => {
    await server.shift("r1");
    await server.publish("r1", { ...at(-40, 0), ts: Date.now() - 4000 });
    await drawnAt(page, "free", at(-40, 0));
    await server.publish("r1", at(20, 0));
    const whole = offsetOf(page, at(-40, 0)).x - offsetOf(page, at(20, 0)).x;
    let between = 0;
    await eventually(async () => {
      const left = Number((await drawnNear(page, "free", at(20, 0), 80))?.x) / whole;
      if (left > 0.05 && left < 0.95) between++;
      assert(Math.abs(left) < 0.05);
    });
    assert(between > 0, "it jumped");
    await page.emulateMedia({ reducedMotion: "reduce" });
  });

  await t.test("it turns busy, then stale with no message, and leaves with its shift", async () => {
    await server.call("PUT", "/v1/orders/o1", { customer: "c", rider: "r1", ...places });
    await server.publish("r1", at(20, 0));
    await drawnAt(page, "busy", at(20, 0));
    await page.evaluate("skew += 30e3");
    await drawnAt(page, "stale", at(20, 0));
    await legendReads(page, "0 free, 0 busy, 1 stale");
    await page.evaluate("skew -= 30e3");
    await server.call("PUT", "/v1/riders/r1/shift", { on: false });
    await server.move("o1", "cancel");
    await legendReads(page, "0 free, 0 busy, 0 stale");
    await eventually(async () => assert.equal(await drawnNear(page, "busy", at(20, 0)), undefined));
  });

  await t.test("it subscribes to the cells in view and to no others", async () => {
    for (const [zoom, lat, lon] of [
      [14.5, -33.9, -70.6],
      [3, 60, 170],
      [16, 17.7, 83.3],
    ]) {
      await visit(page, { at: `${zoom}/${lat}/${lon}` });
      const [centre, scale] = [mercator({ lat, lon }), 512 * 2 ** zoom];
      const { width, height } = await page.locator(".stage").boundingBox();
      await eventually(() => {
        const z = Math.min(Math.floor(zoom) + 1, 16);
        const span = (middle, pixels) => {
          const [first, last] = [-0.5, 0.5].map((side) =>
            Math.min(Math.floor((middle + (side * pixels) / scale) * 2 ** z), 2 ** z - 1),
          );
          return Array.from({ length: last - first + 1 }, (_, i) => first + i);
        };
        const shown = mercator({ lat, lon: Number(fragment(page).get("at").split("/")[2]) }); // the world's edge holds the map back
        assert.deepEqual(
          topics,
          new Set(span(shown.x, width).flatMap((x) => span(centre.y, height).map((y) => `map/${z}/${x}/${y}`))),
        );
      });
    }
  });

  const crowd = Array.from({ length: 12 }, (_, i) => [`c${i}`, at(-150 + 25 * i, 100)]);
  const report = () =>
    Promise.all(crowd.map(([id, place]) => server.call("POST", `/v1/riders/${id}/fixes`, { ts: Date.now(), ...place })));

  await t.test("a crowd is one cluster from afar, which a click opens", async () => {
    await Promise.all(crowd.map(([id]) => server.shift(id)));
    await report();
    await visit(page, { at: "8/17.7/83.3" });
    await legendReads(page, "12 free, 0 busy, 0 stale");
    await eventually(async () => {
      const [ring, middle] = [await drawnNear(page, "free", at(0, 100)), await drawnNear(page, "free", at(0, 100), 5)];
      assert(ring && Math.hypot(ring.x, ring.y) < 3 && !middle, "there is no ring around them");
    });
    await clickOn(page, at(0, 100));
    await eventually(() => assert.match(fragment(page).get("at"), /^10\./));
    assert.equal(fragment(page).get("rider"), null);
  });

  await t.test("a click on a rider opens them, at an address that Back leaves", async () => {
    await report();
    await visit(page, { at: home });
    await drawnAt(page, "free", crowd[5][1]);
    await clickOn(page, crowd[5][1]);
    await page.getByRole("region", { name: "Rider c5" }).getByText("on the map").waitFor();
    assert.equal(fragment(page).get("rider"), "c5");
    await page.goBack();
    await page.getByRole("region", { name: "Rider c5" }).waitFor({ state: "detached" });
  });

  await t.test("over a thousand riders are dots, each in its place", async () => {
    const throng = Array.from({ length: 1001 }, (_, i) => `t${i}`);
    const waiting = throng.values();
    await Promise.all(
      Array.from({ length: 20 }, async () => {
        for (const id of waiting) await server.shift(id);
      }),
    );
    const client = await mqtt.connectAsync(server.mqtt, { username: "fleet", password: token("service", "fleet") }, false);
    const spots = [at(-100, -100), at(150, -50)];
    const fix = (i) => JSON.stringify({ ts: Date.now(), ...spots[i ? 0 : 1] });
    await Promise.all(throng.map((id, i) => client.publishAsync(`riders/${id}/fix`, fix(i), { qos: 1 })));
    await client.endAsync();
    await page.getByText("30 of 1,013").waitFor();
    for (const place of spots) await drawnAt(page, "free", place);
  });

  await t.test("it recovers when the server restarts, wherever the map went meanwhile", async () => {
    await server.stop();
    await page.getByText("Reconnecting. Positions may be out of date.").waitFor();
    await page.getByText("The server can’t be reached.").waitFor();
    await visit(page, { at: "16/-17.7/-83.3" });
    await server.start();
    await server.shift("far");
    await server.publish("far", { lat: -17.7, lon: -83.3 });
    await drawnAt(page, "free", { lat: -17.7, lon: -83.3 });
    await legendReads(page, "1 free, 0 busy, 0 stale");
    await page.getByText("The server can’t be reached.").waitFor({ state: "detached" });
    assert.equal(await page.getByText("Reconnecting").count(), 0);
  });

  await t.test("signing out forgets the token; a link signs in, and its token goes nowhere", async () => {
    await page.getByRole("button", { name: "Sign out" }).click();
    await page.getByLabel("Agent token").waitFor();
    assert.equal(await page.evaluate("localStorage.length"), 0);
    await page.goto("about:blank");
    await server.publish("far", { lat: -17.7, lon: -83.3 });
    await page.goto(`${server.url}/map#token=${agent}&rider=far`);
    await page.getByRole("region", { name: "Rider far" }).waitFor();
    assert.equal(fragment(page).get("token"), null);
    await drawnAt(page, "free", { lat: -17.7, lon: -83.3 });
    await page.reload();
    await page.getByRole("region", { name: "Rider far" }).waitFor();
    for (const text of [page.url(), server.log, ...requests.map((url) => url.split("#")[0])]) assert(!text.includes(agent));
  });
});

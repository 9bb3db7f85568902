// Plays the demo in Firefox. .ci/firefox runs this, with the paths of the two programs in FIREFOX and DEMO.
// If SCREENSHOTS names a folder, a picture of the play over each transport is saved there.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { join, startFirefox, waitLimit } from "./browser.js";
import { Server } from "./server.js";

const { FIREFOX = "", DEMO = "", SCREENSHOTS } = process.env;
assert(FIREFOX && DEMO, "set FIREFOX and DEMO, or run .ci/firefox");

/** The first start compiles the wasm client. */
const startLimit = 600_000;
const transports = ["webtransport", "websocket"];

/** @type {Record<string, (page: import("puppeteer-core").Page) => Promise<unknown>>} */
const exits = {
  closing: (page) => page.close(),
  leaving: (page) => page.goto("about:blank"),
  reloading: (page) => page.reload(),
};

const firefox = await startFirefox(FIREFOX);
after(() => firefox.close());

/**
 * Starts a server, which ends with the test, as do the pages that have joined it.
 * @param {import("node:test").TestContext} t
 */
async function startDemo(t) {
  /** @type {import("puppeteer-core").Page[]} */
  const pages = [];
  const server = new Server(DEMO, ["-addr", "127.0.0.1:0", "-open=false", "-bots=false"]);
  t.after(async () => {
    server.stop();
    for (const page of pages) if (!page.isClosed()) await page.close();
  });
  const url = await server.waitForLine(/(http:\S+)/, startLimit);
  return {
    server,
    /**
     * @param {string} transport
     * @param {string} name
     */
    async join(transport, name) {
      const page = await join(firefox, url, transport, name);
      pages.push(page);
      assert.equal(await server.waitForLine(new RegExp(`joined .*name=${name} over=(\\S+)`), waitLimit), transport);
      return page;
    },
  };
}

for (const transport of transports) {
  test(`${transport}: a key moves a player on another page, and the server's goodbye is shown`, async (t) => {
    const demo = await startDemo(t);
    // Three players start in three corners, and the first has a clear run to the third on her left.
    const ann = await demo.join(transport, "Ann");
    await demo.join(transport, "Cy");
    const bob = await demo.join(transport, "Bob");

    assert.equal(await bob.evaluate(() => window.centred.has("Ann")), false, "Ann starts out of Bob's sight");
    await ann.bringToFront();
    await ann.keyboard.down("KeyA");
    await bob.waitForFunction(() => window.centred.has("Ann"));
    if (SCREENSHOTS) await ann.screenshot({ path: `${SCREENSHOTS}/${transport}.png` });

    demo.server.stop();
    await ann.waitForFunction(() => document.querySelector("#why")?.textContent === "The server has shut down.");
  });
}

// The server logs the end some seconds later, in case the page is being reloaded. So all pages go first, and share that wait.
test("a connection ends with its page, and a reloaded page returns", async (t) => {
  const demo = await startDemo(t);
  /** @type {{ name: string, how: string, title: string }[]} */
  const players = [];
  for (const transport of transports) {
    for (const closesClient of [true, false]) {
      for (const [how, exit] of Object.entries(exits)) {
        const name = `Player${players.length}`;
        players.push({ name, how, title: `${transport}: ${how} a page that ${closesClient ? "closes" : "does not close"} its client` });
        const page = await demo.join(transport, name);
        if (!closesClient) await page.evaluate(() => void (window.oyako.leave = () => {}));
        await exit(page);
      }
    }
  }

  const reasons = await Promise.allSettled(players.map(({ name }) => demo.server.waitForLine(new RegExp(`((?:left|returned) .*name=${name} .*)`), waitLimit)));
  for (const [i, reason] of reasons.entries()) {
    await t.test(players[i].title, () => {
      if (reason.status === "rejected") throw reason.reason;
      if (players[i].how === "reloading") return assert.match(reason.value, /^returned/);
      assert.match(reason.value, /the player has left|connection closed/);
      assert.doesNotMatch(reason.value, /stopped answering|silent for/, "the browser ends it, and no timeout");
    });
  }
});

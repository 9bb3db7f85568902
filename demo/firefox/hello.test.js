// Follows the manual's first steps with the TypeScript package, in Chromium and in Firefox: it packs that, installs
// it in an empty folder, and plays demo/hello's page. .ci/firefox runs this, with the programs in CHROMIUM, FIREFOX and HELLO.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { startChromium, startFirefox, waitLimit } from "./browser.js";
import { Server } from "./server.js";

const { CHROMIUM = "", FIREFOX = "", HELLO = "", SCREENSHOTS } = process.env;
assert(CHROMIUM && FIREFOX && HELLO, "set CHROMIUM, FIREFOX and HELLO, or run .ci/firefox");

const folder = mkdtempSync(join(tmpdir(), "oyako-hello-"));
after(() => rmSync(folder, { recursive: true }));

/** @param {string[]} args */
function npm(...args) {
  return execFileSync("npm", args, { cwd: folder, encoding: "utf8" });
}

npm("pack", "--silent", join(process.cwd(), "../../replication/typescript"));
const [tarball] = readdirSync(folder);
npm("init", "--yes");
npm("install", "--no-audit", "--no-fund", "--prefer-offline", `./${tarball}`);
copyFileSync("../hello/index.html", join(folder, "index.html"));

/** @param {import("node:test").TestContext} t */
async function startHello(t) {
  const server = new Server(HELLO, ["-addr", "127.0.0.1:0", "-web", folder]);
  t.after(() => server.stop());
  return server.waitForLine(/(http:\S+)/, waitLimit);
}

/** Runs in the page. It keeps, in window.painted, how far along X the last frame had a player of each colour. */
function spyOnPlayers() {
  const context = CanvasRenderingContext2D.prototype;
  const { arc, reset } = context;
  window.painted = new Map();
  context.reset = function () {
    window.painted.clear();
    reset.call(this);
  };
  context.arc = function (...shape) {
    window.painted.set(String(this.fillStyle), shape[0]);
    arc.apply(this, shape);
  };
}

const own = "#ffd700";
const others = "#87ceeb";

test("the package brings one dependency, and its command writes the game's types", async (t) => {
  assert.deepEqual(readdirSync(join(folder, "node_modules")).filter((name) => !name.startsWith(".")), ["@msgpack", "@oyako-net"]);
  npm("exec", "--no", "--", "oyako-types", `${await startHello(t)}/plain`, "--out", "game.ts");
  assert.match(readFileSync(join(folder, "game.ts"), "utf8"), /"Aim": \{ "Angle": number \}/);
});

for (const [name, start] of Object.entries({ Chromium: () => startChromium(CHROMIUM), Firefox: () => startFirefox(FIREFOX) })) {
  test(`two players walk and leave in ${name}`, async (t) => {
    const url = await startHello(t);
    const browser = await start();
    t.after(() => browser.close());
    /** @type {unknown[]} */
    const errors = [];
    const open = async () => {
      const page = await browser.newPage({ type: "window" });
      page.setDefaultTimeout(waitLimit);
      page.on("pageerror", (error) => errors.push(error));
      await page.evaluateOnNewDocument(spyOnPlayers);
      await page.goto(url);
      await page.waitForFunction((own) => window.painted.has(own), {}, own);
      return page;
    };
    const watcher = await open();
    const walker = await open();
    await walker.keyboard.down("ArrowRight");
    await walker.waitForFunction((own) => Number(window.painted.get(own)) > 2, {}, own);
    await walker.keyboard.up("ArrowRight");
    await watcher.waitForFunction((others) => Number(window.painted.get(others)) > 1, {}, others);
    if (SCREENSHOTS) await walker.screenshot({ path: `${SCREENSHOTS}/hello-${name}.png` });

    await walker.goto("about:blank");
    await watcher.waitForFunction((others) => !window.painted.has(others), {}, others);
    assert.deepEqual(errors, []);
  });
}

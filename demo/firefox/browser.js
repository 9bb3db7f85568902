// Starts a browser, and opens the demo's page in it.
import puppeteer from "puppeteer-core";

/** Bounds a wait that only a failing test runs out of, in milliseconds. A connection that Firefox keeps open lasts 5 minutes. */
export const waitLimit = 90_000;

/** These keep Firefox from reaching anything but the test's server. */
const offline = {
  "network.dns.disabled": true,
  "network.trr.mode": 5,
  "network.proxy.type": 0,
  "network.captive-portal-service.enabled": false,
  "network.connectivity-service.enabled": false,
  "app.update.enabled": false,
  "app.normandy.enabled": false,
  "extensions.systemAddon.update.enabled": false,
  "browser.region.network.url": "",
  "browser.safebrowsing.malware.enabled": false,
  "browser.safebrowsing.phishing.enabled": false,
  "datareporting.healthreport.uploadEnabled": false,
  "toolkit.telemetry.enabled": false,
  "dom.push.connection.enabled": false,
};

/** @param {string} executablePath */
export function startFirefox(executablePath) {
  return puppeteer.launch({
    browser: "firefox",
    executablePath,
    headless: true,
    extraPrefsFirefox: offline,
    defaultViewport: { width: 920, height: 560 },
    timeout: waitLimit,
  });
}

/**
 * Starts a Chromium that can reach only loopback.
 * @param {string} executablePath
 */
export function startChromium(executablePath) {
  const args = ["--no-proxy-server", "--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"];
  if (process.getuid?.() === 0) args.push("--no-sandbox");
  return puppeteer.launch({ executablePath, args, headless: true, defaultViewport: { width: 920, height: 560 }, timeout: waitLimit });
}

/**
 * Runs in the page. It keeps, in window.painted, how far from the left the last frame put each text, and in window.centred
 * the texts that it centred, such as the name tags of the players in sight.
 * It also spaces the frames out and drops their halos, since painting without a GPU is most of what a test costs.
 */
function spyOnCanvas() {
  const nextFrame = requestAnimationFrame;
  window.requestAnimationFrame = (draw) => window.setTimeout(() => nextFrame(draw), 50);
  const context = CanvasRenderingContext2D.prototype;
  const { clearRect, fillText } = context;
  Object.defineProperty(context, "shadowBlur", { set() {} });
  window.painted = new Map();
  window.centred = new Set();
  context.clearRect = function (...area) {
    if (this.canvas.id === "screen") {
      window.painted.clear();
      window.centred.clear();
    }
    clearRect.apply(this, area);
  };
  context.fillText = function (text, x, y) {
    window.painted.set(text, x);
    if (this.textAlign === "center") window.centred.add(text);
    fillText.call(this, text, x, y);
  };
}

/**
 * Opens the demo in a window of its own, since a hidden tab paints nothing, and waits until its player is in the arena.
 * @param {import("puppeteer-core").Browser} firefox
 * @param {string} url
 * @param {string} transport
 * @param {string} name
 */
export async function join(firefox, url, transport, name) {
  const page = await firefox.newPage({ type: "window" });
  page.setDefaultTimeout(waitLimit);
  await page.evaluateOnNewDocument(spyOnCanvas);
  await page.goto(`${url}/?${new URLSearchParams({ game: "arena", transport, name })}`);
  await page.waitForSelector("#games input");
  await page.click("#play");
  await page.waitForFunction((name) => window.painted.has(name), {}, name);
  return page;
}

// The lesson panel: its sliders and switches, and its graphs.
import { find, prepareCanvas, cssVariable } from "./dom.js";

const graphSamples = 80; // samples in a graph
const rateSamples = 4; // samples over which a rate is taken

export const panel = find("#lesson", HTMLFormElement);

/** Labels the sliders, and returns every setting by its name. */
export function settings() {
  /** @type {Record<string, number | boolean>} */
  const all = {};
  for (const input of panel.querySelectorAll("input")) {
    all[input.name] = input.type === "range" ? input.valueAsNumber : input.checked;
    input.parentElement?.querySelector("output")?.replaceChildren(input.value + input.dataset.unit);
  }
  return all;
}

/** @type {(Status & {time: number, down: number, up: number, corrected: number})[]} */
let samples = [];

export function clearGraphs() {
  samples = [];
}

/** @param {Status} status */
export function plot(status) {
  const time = performance.now() / 1000, before = samples.at(-rateSamples) ?? samples.at(0);
  /** @param {"received" | "sent" | "corrections"} total */
  const rate = (total) => (before && time > before.time ? Math.max(status[total] - before[total], 0) / (time - before.time) : 0);
  const now = { ...status, time, down: rate("received") / 125, up: rate("sent") / 125, corrected: rate("corrections") };
  samples = [...samples.slice(1 - graphSamples), now];

  const names = new Map([["webtransport", "WebTransport"], ["websocket", "WebSocket"]]);
  find("#transport", HTMLElement).textContent = names.get(status.transport) ?? status.transport;
  graph("#rtt", `${now.rtt.toFixed(0)} ms`, 100, ["rtt"]);
  graph("#traffic", `${now.down.toFixed(0)}, ${now.up.toFixed(0)} kbit/s`, 40, ["down", "up"]);
  graph("#corrections", `${now.corrected.toFixed(0)} a second`, 5, ["corrected"]);
}

/**
 * @param {string} figure
 * @param {string} caption
 * @param {number} minScale the smallest value that the top of the graph may stand for
 * @param {("rtt" | "down" | "up" | "corrected")[]} series
 */
function graph(figure, caption, minScale, series) {
  find(`${figure} b`, HTMLElement).textContent = caption;
  const canvas = find(`${figure} canvas`, HTMLCanvasElement), c = prepareCanvas(canvas);
  const { clientWidth: width, clientHeight: height } = canvas, step = width / (graphSamples - 1);
  const scale = 1.15 * Math.max(minScale, ...series.flatMap((key) => samples.map((s) => s[key])));
  series.forEach((key, i) => {
    const start = width - step * (samples.length - 1);
    c.beginPath();
    samples.forEach((s, j) => c.lineTo(start + step * j, (height - 2) * (1 - s[key] / scale)));
    c.strokeStyle = c.fillStyle = cssVariable(["cyan", "pink"][i]);
    c.lineWidth = 1.5;
    c.globalAlpha = 1;
    c.stroke();
    c.lineTo(width, height);
    c.lineTo(start, height);
    c.globalAlpha = 0.12;
    c.fill();
  });
}

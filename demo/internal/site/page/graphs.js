// The lesson panel's graphs. Each caption in index.html is its legend, with a number for each line.
import { cssVariable, find, prepareCanvas, setText } from "./dom.js";

const graphSamples = 80; // samples in a graph: 20 s
const rateSamples = 4; // samples over which a rate is taken
const bytesPerKilobit = 125;
const lineColors = ["cyan", "pink"]; // as for the legends in style.css
const transportNames = new Map([["webtransport", "WebTransport"], ["websocket", "WebSocket"]]);

/** @typedef {"rtt" | "down" | "up" | "corrected"} Line */

/** The least scale is the smallest value that the top may stand for. @type {{id: string, unit: string, leastScale: number, lines: Line[]}[]} */
const graphs = [
  { id: "#rtt", unit: "ms", leastScale: 100, lines: ["rtt"] },
  { id: "#traffic", unit: "kbit/s", leastScale: 50, lines: ["down", "up"] },
  { id: "#corrections", unit: "a second", leastScale: 5, lines: ["corrected"] },
];

/** @type {(Status & {time: number, down: number, up: number, corrected: number})[]} */
let samples = [];

export function clearGraphs() {
  samples = [];
}

/** @param {Status} status */
export function plot(status) {
  const time = performance.now() / 1000;
  const before = samples.at(-rateSamples) ?? samples.at(0);
  /** @param {"received" | "sent" | "corrections"} total */
  const rate = (total) => (before && time > before.time ? Math.max(status[total] - before[total], 0) / (time - before.time) : 0);
  const now = { ...status, time, down: rate("received") / bytesPerKilobit, up: rate("sent") / bytesPerKilobit, corrected: rate("corrections") };
  samples = [...samples.slice(1 - graphSamples), now];

  setText(find("#transport", HTMLElement), transportNames.get(status.transport) ?? status.transport);
  for (const { id, unit, leastScale, lines } of graphs) {
    const numbers = document.querySelectorAll(`${id} b`);
    lines.forEach((line, i) => setText(numbers[i], `${now[line].toFixed(0)} ${unit}`));
    const scale = roundUp(Math.max(leastScale, ...lines.flatMap((line) => samples.map((s) => s[line]))));
    setText(find(`${id} .scale`, HTMLElement), `${scale} ${unit}`);
    draw(find(`${id} canvas`, HTMLCanvasElement), lines, scale);
  }
}

/**
 * Returns the least of 1, 2, 5, 10, 20 and so on that is not below a value.
 * @param {number} value
 */
function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([1, 2, 5].find((factor) => factor * power >= value) ?? 10);
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Line[]} lines
 * @param {number} scale the value at the top
 */
function draw(canvas, lines, scale) {
  const c = prepareCanvas(canvas);
  const { clientWidth: width, clientHeight: height } = canvas;
  const step = width / (graphSamples - 1);
  const start = width - step * (samples.length - 1);
  lines.forEach((line, i) => {
    c.beginPath();
    samples.forEach((s, j) => c.lineTo(start + step * j, 1 + (height - 3) * (1 - s[line] / scale)));
    c.strokeStyle = c.fillStyle = cssVariable(lineColors[i]);
    c.lineWidth = 1.5;
    c.globalAlpha = 1;
    c.stroke();
    c.lineTo(width, height);
    c.lineTo(start, height);
    c.globalAlpha = 0.12;
    c.fill();
  });
}

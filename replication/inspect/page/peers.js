import { card, count, el, empty, pager, percent, rate, svg, table } from "./dom.js";

const maxSamples = 120; // as in session.go

/** Graphs one figure over the last minute. The vertical axis reaches at least minTop.
 * @param {Sample[]} history @param {keyof Sample} figure @param {number} minTop @param {(value: number) => string} format */
function graph(history, figure, minTop, format) {
  const values = history.map((s) => s[figure]), peak = Math.max(...values), top = 1.1 * Math.max(minTop, peak);
  if (values.length === 0) return el("td.graph", "–");
  const first = maxSamples - values.length;
  const points = values.map((v, i) => `${first + i},${(40 - (40 * v) / top).toFixed(1)}`).join(" ");
  return el("td.graph",
    el("div", el("b", format(values[values.length - 1])), el("small", `peak ${format(peak)}`)),
    svg("svg", { class: figure.toLowerCase(), viewBox: `0 0 ${maxSamples - 1} 41`, preserveAspectRatio: "none", "aria-hidden": "true" },
      svg("polygon", { points: `${first},41 ${points} ${maxSamples - 1},41` }), svg("polyline", { points })));
}

/** @param {Peer} p */
function row(p) {
  return el(`tr.${p.State}`,
    el("td.who", el("b.name", p.Name || `peer ${p.Peer}`), el("small", `#${p.Peer} · ${p.Transport} · ${p.State}`),
      p.Inputs ? el("small", `${percent(p.LateInputs / p.Inputs)} of inputs late`) : ""),
    graph(p.Samples, "RTT", 20, (v) => `${v.toFixed(0)} ms`), graph(p.Samples, "Loss", 0.05, percent),
    graph(p.Samples, "Sent", 1000, rate), graph(p.Samples, "Received", 1000, rate));
}

/** @param {Listing<Peer>} list */
export function peers(list) {
  return [card(`Peers (${count(list.Total)})`, "The last minute. Bandwidth includes the transport's headers.",
    list.Total ? table(["Player", "Round trip", "Loss", "Sent", "Received"], list.Items.map(row)) : empty("Nobody has joined."), pager(list))];
}

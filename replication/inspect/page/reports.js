import { bar, card, count, el, empty, link, percent, rate, table, time } from "./dom.js";

/** @param {string} title @param {Group[] | null} groups @param {number} seconds @param {string} tone */
function costsCard(title, groups, seconds, tone) {
  if (!groups || !seconds) return card(title, "", empty("Nothing yet."));
  const total = groups.reduce((sum, g) => sum + g.Bits, 0);
  const row = (/** @type {string} */ tag, /** @type {{Name: string, Bits: number}} */ { Name, Bits }) =>
    el(tag, el("td", Name), bar(0, Bits / groups[0].Bits, tone), el("td.number", rate(Bits / 8 / seconds)), el("td.number", percent(Bits / total)));
  return card(title, `${rate(total / 8 / seconds)} of payload, ${count(total / 8)} bytes in all`,
    table(["Spent on", "", ">Mean", ">Share"], groups.flatMap((g) => [row("tr.group", g), ...g.Costs.map((c) => row("tr.member", c))])));
}

/** @param {GameReport} r */
export const bytes = (r) => [el("div.pair", costsCard("Sent", r.Sent, r.Seconds, "sent"), costsCard("Received", r.Received, r.Seconds, "received"))];

/** @param {FieldRange} f */
function range({ Field, Numeric, Min, Max, Low, High, Clamped, Invalid }) {
  const number = (/** @type {number} */ v) => String(Number(v.toPrecision(6)));
  const faults = (/** @type {number} */ n) => el("td.number", n ? el("span.chip.bad", count(n)) : "–");
  const bounded = Numeric && Low !== null && High !== null && High > Low;
  return el("tr", el("td.code", Field), el("td.number", Numeric ? `${number(Min)} to ${number(Max)}` : "–"),
    bounded ? bar((Min - Low) / (High - Low), (Max - Low) / (High - Low), Clamped ? "loss" : "received") : el("td"),
    el("td.number", Low === null && High === null ? "–" : `${Low === null ? "−∞" : number(Low)} to ${High === null ? "∞" : number(High)}`),
    faults(Clamped), faults(Invalid));
}

/** @param {GameReport} r */
export function ranges(r) {
  const faulty = (/** @type {FieldRange} */ f) => Number(f.Clamped + f.Invalid > 0);
  const rows = [...(r.Ranges ?? [])].sort((a, b) => faulty(b) - faulty(a)).map(range);
  return [card("Ranges", "What each field has held before any clamping, against what its tags allow.",
    rows.length ? table(["Field", ">Used", "", ">Allowed", ">Clamped", ">Invalid"], rows) : empty("No field has had a value yet."))];
}

/** @param {string} title @param {Timing[] | null} timings @param {number} ticks */
function timingsCard(title, timings, ticks) {
  if (!timings?.length || !ticks) return card(title, "", empty("None has run."));
  const most = Math.max(1, ...timings.map((t) => t.Total)), total = timings.reduce((sum, t) => sum + t.Total, 0);
  return card(title, `${time(total / ticks)} a tick`, table(["Name", "", ">A tick", ">Longest"], timings.map((t) =>
    el("tr", el("td.code.long", t.Name), bar(0, t.Total / most, t.Name === "inspector" ? "own" : "rtt"),
      el("td.number", time(t.Total / ticks)), el("td.number", time(t.Longest))))));
}

/** @param {GameReport} r */
export function timings(r) {
  const n = r.Seconds * r.TickRate;
  return [el("div.pair", timingsCard("Stages", r.Stages, n), timingsCard("Systems", r.Systems, n))];
}

/** @param {Finding} f */
const subjectCells = (f) => [
  el("td.number", f.Peer ? `#${f.Peer}` : ""), el("td.number", count(f.Tick)),
  el("td.code", link({ tab: "entities", find: f.Entity, open: f.Entity }, String(f.Entity))), el("td.code", f.Field || f.Component || "the entity")];

/** @param {Offence} o */
function offence(o) {
  return el("tr", el("td.who", el("b.code", o.System || (o.Peer ? "the client" : "the server")), el("small", o.Source)),
    el("td", el("span.chip.bad", ["is not repeatable", "writes what it does not own", "needs ecs.MarkChanged", "needs the tag pressed"][o.Rule])),
    ...subjectCells(o), el("td.code", `${o.First} ${o.Rule ? "→" : "≠"} ${o.Second}`), el("td.number", count(o.Count)));
}

/** @param {Misprediction} m */
function misprediction(m) {
  return el("tr", ...subjectCells(m), el("td.code", m.Predicted), el("td.code", m.Actual),
    el("td", el(`span.chip.${["server", "simulated", "predicted"][m.Input]}`, ["unknown", "on time", "late"][m.Input])));
}

/** @param {GameReport} r */
export function corrections(r) {
  const subjectHeadings = [">Peer", ">Tick", "Entity", "Field"];
  return [
    card("Systems at fault", "From the sides that check their systems, and any inspected client's inputs.", r.Offences?.length
      ? table(["System", "Fault", ...subjectHeadings, "Values", ">Count"], r.Offences.map(offence))
      : empty("None reported. A server or client looks for them with inspect.Options{CheckSystems: true}.")),
    card("Mispredictions", "The newest first. If the input was on time, the cause lies in the game or with another player.", r.Mispredictions?.length
      ? table([...subjectHeadings, "Predicted", "Server had", "Input"], r.Mispredictions.map(misprediction).reverse())
      : empty("None reported. A client opts in with inspect.Client."))];
}

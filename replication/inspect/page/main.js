import { address, count, el, empty, link, patch, place } from "./dom.js";
import { entities } from "./entities.js";
import { peers } from "./peers.js";
import { bytes, corrections, ranges, ticks } from "./reports.js";

const byId = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));
const find = /** @type {HTMLInputElement} */ (byId("find")), hold = /** @type {HTMLInputElement} */ (byId("hold"));

/** @param {string} view @param {Record<string, string>} query */
async function ask(view, query) {
  const response = await fetch(`${view}?${new URLSearchParams(query)}`).catch(() => Promise.reject(new Error("the program does not answer")));
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

/** @type {Record<string, (report: GameReport, query: Record<string, string>) => Node[] | Promise<Node[]>>} */
const tabs = {
  peers: async (_, query) => peers(await ask("peers", query)),
  bytes, ranges, corrections, time: ticks,
  entities: async (_, query) => entities(await ask("entities", query)),
};

/** @param {HTMLElement} a @param {boolean} is */
function current(a, is) {
  if (is) a.setAttribute("aria-current", "page");
  return a;
}

/** @param {string} shown @param {GameReport} r */
function tabLinks(shown, r) {
  /** @type {Record<string, number | undefined>} */
  const alarms = { ranges: r.Ranges?.filter((f) => f.Clamped + f.Invalid > 0).length, corrections: r.Offences?.length };
  return Object.keys(tabs).map((tab) =>
    current(link({ tab, from: "", find: "", open: "" }, tab, alarms[tab] ? el("span.chip.bad", String(alarms[tab])) : ""), tab === shown));
}

/** Asks for all that this place shows, and returns it by the id of its element.
 * @returns {Promise<Record<string, (Node | string)[]>>} */
async function load() {
  const at = Object.fromEntries(place()), tab = Object.hasOwn(tabs, at.tab) ? at.tab : "peers";
  /** @type {Room[]} */
  const all = await ask("rooms", {});
  const room = at.room ? all.find((r) => String(r.ID) === at.id && r.Name === at.room) ?? all.find((r) => r.Name === at.room) : all[0];
  const rooms = all.map((r) => current(link({ room: r.Name, id: r.ID, from: "", open: "" }, r.Name), r === room));
  find.hidden = !room || tab !== "entities";
  if (!room) {
    const why = at.room ? "This room is not open." : "No room is being inspected.";
    return { rooms, title: [at.room ?? "No rooms"], status: [], tabs: [], view: [empty(why)] };
  }
  const query = { ...at, room: String(room.ID) }, frame = { rooms, title: [room.Name] };
  try {
    /** @type {GameReport} */
    const r = await ask("report", query);
    const status = `${r.Game} · tick ${count(r.Tick)} at ${r.TickRate} Hz · inspected for ${count(Math.floor(r.Seconds))} s`;
    return { ...frame, status: [status], tabs: tabLinks(tab, r), view: await tabs[tab](r, query) };
  } catch (error) {
    return { ...frame, status: [failure(error)], tabs: [], view: [] };
  }
}

/** @param {unknown} error */
const failure = (error) => el("span.chip.bad", error instanceof Error ? error.message : String(error));

let newest = 0, timer = 0;

async function refresh() {
  const mine = ++newest;
  clearTimeout(timer);
  const parts = await load().catch((error) => ({ status: [failure(error)] }));
  if (mine !== newest) return;
  for (const [id, children] of Object.entries(parts)) patch(byId(id), [...el("div", ...children).childNodes]);
  timer = setTimeout(function due() {
    if (hold.checked || document.hidden) timer = setTimeout(due, 500);
    else refresh();
  }, 500);
}

function arrive() {
  find.value = place().get("find") ?? "";
  refresh();
}

find.addEventListener("input", () => {
  history.replaceState(null, "", address({ find: find.value, from: "" }));
  refresh();
});
addEventListener("hashchange", arrive);
arrive();

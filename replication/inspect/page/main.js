import { count, el, empty, hashWith, link, pageState, patch } from "./dom.js";
import { entities } from "./entities.js";
import { peers } from "./peers.js";
import { bytes, corrections, ranges, timings } from "./reports.js";

const byId = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));
const find = /** @type {HTMLInputElement} */ (byId("find")), hold = /** @type {HTMLInputElement} */ (byId("hold"));

/** @param {string} endpoint @param {Record<string, string>} query */
async function fetchJSON(endpoint, query) {
  const response = await fetch(`${endpoint}?${new URLSearchParams(query)}`).catch(() => Promise.reject(new Error("the program does not answer")));
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

/** @type {Record<string, (report: GameReport, query: Record<string, string>) => Node[] | Promise<Node[]>>} */
const tabs = {
  peers: async (_, query) => peers(await fetchJSON("peers", query)),
  bytes, ranges, corrections, time: timings,
  entities: async (_, query) => entities(await fetchJSON("entities", query)),
};

/** @param {HTMLElement} a @param {boolean} isCurrent */
function markCurrent(a, isCurrent) {
  if (isCurrent) a.setAttribute("aria-current", "page");
  return a;
}

/** @param {string} shown @param {GameReport} r */
function tabLinks(shown, r) {
  /** @type {Record<string, number | undefined>} */
  const problems = { ranges: r.Ranges?.filter((f) => f.Clamped + f.Invalid > 0).length, corrections: r.Offences?.length };
  return Object.keys(tabs).map((tab) =>
    markCurrent(link({ tab, from: "", find: "", open: "" }, tab, problems[tab] ? el("span.chip.bad", String(problems[tab])) : ""), tab === shown));
}

/** Fetches all that the page state calls for, and returns the new children of each element, by its id.
 * @returns {Promise<Record<string, (Node | string)[]>>} */
async function load() {
  const state = Object.fromEntries(pageState()), tab = Object.hasOwn(tabs, state.tab) ? state.tab : "peers";
  /** @type {Room[]} */
  const all = await fetchJSON("rooms", {});
  const room = state.room ? all.find((r) => String(r.ID) === state.id && r.Name === state.room) ?? all.find((r) => r.Name === state.room) : all[0];
  const rooms = all.map((r) => markCurrent(link({ room: r.Name, id: r.ID, from: "", open: "" }, r.Name), r === room));
  find.hidden = !room || tab !== "entities";
  if (!room) {
    const why = state.room ? "This room is not open." : "No room is being inspected.";
    return { rooms, title: [state.room ?? "No rooms"], status: [], tabs: [], view: [empty(why)] };
  }
  const query = { ...state, room: String(room.ID) }, header = { rooms, title: [room.Name] };
  try {
    /** @type {GameReport} */
    const r = await fetchJSON("report", query);
    const status = `${r.Game} · tick ${count(r.Tick)} at ${r.TickRate} Hz · inspected for ${count(Math.floor(r.Seconds))} s`;
    return { ...header, status: [status], tabs: tabLinks(tab, r), view: await tabs[tab](r, query) };
  } catch (error) {
    return { ...header, status: [errorChip(error)], tabs: [], view: [] };
  }
}

/** @param {unknown} error */
const errorChip = (error) => el("span.chip.bad", error instanceof Error ? error.message : String(error));

// Only the latest refresh draws, so that a slow answer cannot replace a newer one.
let latestRefresh = 0, timer = 0;

async function refresh() {
  const thisRefresh = ++latestRefresh;
  clearTimeout(timer);
  const parts = await load().catch((error) => ({ status: [errorChip(error)] }));
  if (thisRefresh !== latestRefresh) return;
  for (const [id, children] of Object.entries(parts)) patch(byId(id), [...el("div", ...children).childNodes]);
  timer = setTimeout(function poll() {
    if (hold.checked || document.hidden) timer = setTimeout(poll, 500);
    else refresh();
  }, 500);
}

function onNavigate() {
  find.value = pageState().get("find") ?? "";
  refresh();
}

find.addEventListener("input", () => {
  history.replaceState(null, "", hashWith({ find: find.value, from: "" }));
  refresh();
});
addEventListener("hashchange", onNavigate);
onNavigate();

// Starts the Go client, and gives it a frame whenever the browser has one.
import { invite, offer, showControls } from "./arrival.js";
import { find } from "./dom.js";
import { watch } from "./input.js";
import { clearGraphs, panel, plot, settings } from "./lesson.js";
import { explain, getTicket } from "./lobby.js";
import { paint } from "./paint.js";
import { showProgress, startReplay } from "./replay.js";
import { share } from "./share.js";
import { allowSound, toggleMute } from "./sound.js";

const query = new URLSearchParams(location.search), state = document.body.dataset;
const screen = find("#screen", HTMLCanvasElement), readInput = watch(screen);
const waiting = {
  joining: "Joining…", playing: "", stalled: "The server is not answering…", reconnecting: "The connection was lost. Reconnecting…", ended: "",
};
let seated = false;
/** @type {Site} */
let site;
/** What leads back to the room or replay that was entered last. @type {Wish} */
let again;

const loaded = (async () => {
  const go = new Go(), { instance } = await WebAssembly.instantiateStreaming(fetch("client.wasm"), go.importObject);
  go.run(instance).then(() => fail("The client has crashed. Reload the page."));
})();

/** @param {string} why */
function fail(why) {
  seated = false;
  state.phase = "arrival";
  find("#trouble", HTMLElement).textContent = why;
}

/**
 * @param {string} phase
 * @param {string} why
 */
function announce(phase, why) {
  const notice = find("#why", HTMLElement);
  state.phase = phase;
  if (notice.textContent !== why) notice.textContent = why;
}

/** @param {Wish} wish */
async function play(wish) {
  allowSound();
  seated = false;
  again = wish;
  state.role = wish.replay ? "replay" : wish.watch ? "spectator" : "player";
  announce("joining", "Loading…");
  try {
    await loaded;
    await (wish.replay ? startReplay(wish.replay) : join(wish));
  } catch (error) {
    invite(null);
    return fail(explain(error));
  }
  if (state.phase === "arrival") return oyako.leave(); // the visitor has turned back meanwhile
  seated = true;
  clearGraphs();
  screen.focus();
}

/** @param {Wish} wish */
async function join(wish) {
  const { token, room } = await getTicket(wish), unused = [token], back = { ...wish, code: room.code, create: undefined };
  const ticket = async () => (unused.length ? { token: unused.pop() } : getTicket(back).catch((error) => ({ why: explain(error) })));
  const error = oyako.join({ game: room.game, url: room.address.web, transport: query.get("transport") ?? "", inspected: site.Inspector, ticket })
    || oyako.teach(settings());
  if (error) throw new Error(`The game could not start (${error}). Reload the page.`);
  again = back;
  share(room);
  showControls(site.Games.find((c) => c.Name === room.game));
  remember({ game: room.game, [wish.watch ? "watch" : "room"]: room.code });
}

/**
 * Puts in the address where the visitor is, so that it can be shared.
 * @param {Record<string, string>} place
 */
function remember(place) {
  for (const key of ["name", "room", "watch"]) query.delete(key);
  for (const [key, value] of Object.entries(place)) query.set(key, value);
  history.replaceState(null, "", `?${query}`);
}

function leave() {
  if (seated) oyako.leave();
  fail("");
}

function backToLobby() {
  leave();
  invite(null);
  remember({});
  showControls(site.Games.find((c) => c.Name === find("#games :checked", HTMLInputElement).value));
}

/** @param {number} time */
const step = (time) => oyako.frame({ ...readInput(), time, width: screen.clientWidth || 1, height: screen.clientHeight || 1 });

requestAnimationFrame(function frame(time) {
  requestAnimationFrame(frame);
  if (seated) paint(screen, step(time));
});

setInterval(() => {
  if (!seated) return;
  if (state.role === "replay") {
    const why = showProgress();
    return announce(why ? "stalled" : "playing", why);
  }
  // A hidden tab gets no frames. These unseen ones keep its session alive, and its world current.
  if (document.hidden) step(performance.now());
  const status = oyako.status();
  announce(status.phase, status.why || waiting[status.phase]);
  if (status.phase === "playing") plot(status);
}, 250);

/** @type {Record<string, () => void>} */
const buttons = {
  "#mute": () => (find("#sound", HTMLElement).textContent = toggleMute() ? "unmute" : "mute"),
  "#panel": () => (panel.hidden = !panel.hidden),
  "#back": backToLobby,
  "#again": () => play(again),
};
for (const [id, action] of Object.entries(buttons)) find(id, HTMLElement).addEventListener("click", action);

addEventListener("keydown", (e) => {
  if (!seated || e.repeat || e.ctrlKey || e.metaKey || e.altKey) return;
  if (e.code === "KeyM") buttons["#mute"]();
  if (e.code === "KeyL") buttons["#panel"]();
});
// After a click on the panel or the footer, the keys are the game's again.
addEventListener("click", (e) => seated && e.detail > 0 && !(e.target instanceof HTMLSelectElement) && setTimeout(() => screen.focus()));
addEventListener("pagehide", leave);
panel.addEventListener("input", () => {
  const lesson = settings();
  if (seated) oyako.teach(lesson);
});
panel.hidden = innerWidth < 900;
settings();

try {
  offer((site = await (await fetch("site.json")).json()), query, play);
  await loaded;
} catch (error) {
  fail(`The game could not be loaded (${error}). Is the server still running?`);
}

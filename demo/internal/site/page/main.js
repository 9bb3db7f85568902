// Starts the Go client, and gives it a frame whenever the browser has one.
import { offer } from "./arrival.js";
import { find } from "./dom.js";
import { watch } from "./input.js";
import { clearGraphs, panel, plot, settings } from "./lesson.js";
import { paint } from "./paint.js";
import { allowSound, toggleMute } from "./sound.js";

const query = new URLSearchParams(location.search), state = document.body.dataset;
const screen = find("#screen", HTMLCanvasElement), readInput = watch(screen);
const waiting = {
  joining: "Joining…", playing: "", stalled: "The server is not answering…", reconnecting: "The connection was lost. Reconnecting…", ended: "",
};
let seated = false;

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

/**
 * @param {string} game
 * @param {string} name
 */
async function play(game, name) {
  allowSound();
  announce("joining", "Loading…");
  try {
    await loaded;
    const error = oyako.join({ game, name, transport: query.get("transport") ?? "" }) || oyako.teach(settings());
    if (error) throw new Error(error);
  } catch (error) {
    return fail(`The game could not start (${error}). Reload the page.`);
  }
  query.set("game", game);
  history.replaceState(null, "", `?${query}`);
  seated = true;
  clearGraphs();
  screen.focus();
}

function leave() {
  if (seated) oyako.leave();
  fail("");
}

/** @param {number} time */
const step = (time) => oyako.frame({ ...readInput(), time, width: screen.clientWidth || 1, height: screen.clientHeight || 1 });

requestAnimationFrame(function frame(time) {
  requestAnimationFrame(frame);
  if (seated) paint(screen, step(time));
});

setInterval(() => {
  if (!seated) return;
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
  "#back": leave,
  "#again": () => find("#arrival", HTMLFormElement).requestSubmit(),
};
for (const [id, action] of Object.entries(buttons)) find(id, HTMLElement).addEventListener("click", action);

addEventListener("keydown", (e) => {
  if (!seated || e.repeat || e.ctrlKey || e.metaKey || e.altKey) return;
  if (e.code === "KeyM") buttons["#mute"]();
  if (e.code === "KeyL") buttons["#panel"]();
});
// After a click on the panel or the footer, the keys are the game's again.
addEventListener("click", (e) => seated && e.detail > 0 && setTimeout(() => screen.focus()));
addEventListener("pagehide", leave);
panel.addEventListener("input", () => {
  const lesson = settings();
  if (seated) oyako.teach(lesson);
});
panel.hidden = innerWidth < 900;
settings();

try {
  offer(await (await fetch("games.json")).json(), query, play);
  await loaded;
} catch (error) {
  fail(`The game could not be loaded (${error}). Is the server still running?`);
}

// Starts the Go client, and gives it a frame whenever the browser has one.
import { setInvitation, initHomePage, showControls } from "./home.js";
import { find } from "./dom.js";
import { useControlsOf, watchInput } from "./input.js";
import { clearGraphs, panel, plot, settings } from "./lesson.js";
import { errorText, getTicket } from "./lobby.js";
import { paint } from "./paint.js";
import { showProgress, startReplay } from "./replay.js";
import { drawScene } from "./scene.js";
import { showRoomLinks } from "./share.js";
import { allowSound, toggleMute } from "./sound.js";

const query = new URLSearchParams(location.search), state = document.body.dataset;
const screen = find("#screen", HTMLCanvasElement), readInput = watchInput(screen);
const phaseText = {
  joining: "Joining…", playing: "", stalled: "The server is not answering…", reconnecting: "The connection was lost. Reconnecting…", ended: "",
};
let inGame = false;
/** @type {Site} */
let site;
/** The request that leads back to the room or replay that was entered last. @type {PlayRequest} */
let lastRequest;

const loaded = (async () => {
  const go = new Go(), { instance } = await WebAssembly.instantiateStreaming(fetch("client.wasm"), go.importObject);
  go.run(instance).then(() => showHome("The client has crashed. Reload the page."));
})();

/** @param {string} why an error to show there, or "" */
function showHome(why) {
  inGame = false;
  state.phase = "home";
  useControlsOf(undefined);
  find("#error", HTMLElement).textContent = why;
}

/**
 * @param {string} phase
 * @param {string} why
 */
function showPhase(phase, why) {
  const notice = find("#why", HTMLElement);
  state.phase = phase;
  if (notice.textContent !== why) notice.textContent = why;
}

/** @param {PlayRequest} request */
async function play(request) {
  allowSound();
  inGame = false;
  lastRequest = request;
  state.role = request.replay ? "replay" : request.watch ? "spectator" : "player";
  showPhase("joining", "Loading…");
  try {
    await loaded;
    await (request.replay ? startReplay(request.replay) : join(request));
  } catch (error) {
    setInvitation(null);
    return showHome(errorText(error));
  }
  if (state.phase === "home") return oyako.leave(); // the visitor has gone back meanwhile
  inGame = true;
  clearGraphs();
  screen.focus();
}

/** @param {PlayRequest} request */
async function join(request) {
  const { token, room } = await getTicket(request);
  const rejoin = { ...request, code: room.code, create: undefined };
  // The first session uses this ticket. Each later one needs a new ticket for the same room.
  const unusedTokens = [token];
  const ticket = async () => (unusedTokens.length ? { token: unusedTokens.pop() } : getTicket(rejoin).catch((error) => ({ why: errorText(error) })));
  if (state.game !== room.game) find("#lesson [name=delay]", HTMLInputElement).value = "0"; // only football shows that slider
  state.game = room.game;
  const error = oyako.join({ game: room.game, url: room.address.web, transport: query.get("transport") ?? "", inspected: site.Inspector, ticket })
    || oyako.applySettings(settings());
  if (error) throw new Error(`The game could not start (${error}). Reload the page.`);
  lastRequest = rejoin;
  showRoomLinks(room);
  const game = site.Games.find((c) => c.Name === room.game);
  showControls(game);
  useControlsOf(request.watch ? undefined : game);
  updateAddress({ game: room.game, [request.watch ? "watch" : "room"]: room.code });
}

/**
 * Puts the current game and room in the address bar, so that the link can be shared.
 * @param {Record<string, string>} place
 */
function updateAddress(place) {
  for (const key of ["name", "room", "watch"]) query.delete(key);
  for (const [key, value] of Object.entries(place)) query.set(key, value);
  history.replaceState(null, "", `?${query}`);
}

function leave() {
  if (inGame) oyako.leave();
  showHome("");
}

function backToLobby() {
  leave();
  setInvitation(null);
  updateAddress({});
  showControls(site.Games.find((c) => c.Name === find("#games :checked", HTMLInputElement).value));
}

/** @param {number} time */
const step = (time) => oyako.frame({ ...readInput(), time, width: screen.clientWidth || 1, height: screen.clientHeight || 1 });

requestAnimationFrame(function frame(time) {
  requestAnimationFrame(frame);
  if (!inGame) return;
  const recording = step(time);
  drawScene(recording.scene);
  paint(screen, recording);
});

setInterval(() => {
  if (!inGame) return;
  if (state.role === "replay") {
    const why = showProgress();
    return showPhase(why ? "stalled" : "playing", why);
  }
  // A hidden tab gets no frames. These unseen ones keep its session alive, and its world current.
  if (document.hidden) step(performance.now());
  const status = oyako.status();
  showPhase(status.phase, status.why || phaseText[status.phase]);
  if (status.phase === "playing") plot(status);
}, 250);

/** @type {Record<string, () => void>} */
const buttons = {
  "#mute": () => (find("#sound", HTMLElement).textContent = toggleMute() ? "unmute" : "mute"),
  "#panel": () => (panel.hidden = !panel.hidden),
  "#back": backToLobby,
  "#again": () => play(lastRequest),
};
for (const [id, action] of Object.entries(buttons)) find(id, HTMLElement).addEventListener("click", action);

addEventListener("keydown", (e) => {
  if (!inGame || e.repeat || e.ctrlKey || e.metaKey || e.altKey) return;
  if (e.code === "KeyM") buttons["#mute"]();
  if (e.code === "KeyL") buttons["#panel"]();
});
// After a click on the panel or the footer, give the keyboard focus back to the game.
addEventListener("click", (e) => inGame && e.detail > 0 && !(e.target instanceof HTMLSelectElement) && setTimeout(() => screen.focus()));
addEventListener("pagehide", leave);
panel.addEventListener("input", () => {
  const lesson = settings();
  if (inGame) oyako.applySettings(lesson);
});
panel.hidden = innerWidth < 900;
settings();

try {
  site = await (await fetch("site.json")).json();
  initHomePage(site, query, play);
  await loaded;
} catch (error) {
  showHome(`The game could not be loaded (${error}). Is the server still running?`);
}

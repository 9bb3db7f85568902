// The controls of a replay.
import { clockText, find, setText } from "./dom.js";
import { ask } from "./server.js";

const position = find("#position", HTMLInputElement);
const speed = find("#speed", HTMLSelectElement);
const pause = find("#pause", HTMLElement);
let paused = false;

/** @param {string} file */
export async function downloadReplay(file) {
  const response = await ask(`recordings/${encodeURIComponent(file)}`);
  if (!response.ok) throw new Error("There is no such recording.");
  return new Uint8Array(await response.arrayBuffer());
}

/**
 * Starts to play a recording, and returns the name of its game.
 * @param {Uint8Array} recording
 */
export function startReplay(recording) {
  const error = oyako.replay(recording);
  if (error) throw new Error(`The replay could not start: ${error}.`);
  setPaused(false);
  return oyako.controlReplay({}).game;
}

/** Shows how far the replay has come, and returns why it has stopped, or "". */
export function showProgress() {
  const { at, length, ended, why } = oyako.controlReplay({});
  position.max = String(length);
  if (!position.matches(":active")) position.valueAsNumber = at;
  setText(find("#clock", HTMLElement), `${clockText(at)} / ${clockText(length)}`);
  setText(pause, ended ? "restart" : paused ? "play" : "pause");
  return why;
}

/** @param {boolean} stop */
function setPaused(stop) {
  paused = stop;
  oyako.controlReplay({ speed: paused ? 0 : Number(speed.value) });
  showProgress();
}

/** Pauses, plays on, or at the end starts again. */
function pressPause() {
  const { ended } = oyako.controlReplay({});
  if (ended) oyako.controlReplay({ at: 0 });
  setPaused(!ended && !paused);
}

pause.addEventListener("click", pressPause);
speed.addEventListener("change", () => setPaused(paused));
position.addEventListener("input", () => oyako.controlReplay({ at: position.valueAsNumber }));
find("#screen", HTMLElement).addEventListener("keydown", (e) => {
  if (e.code === "Space" && !e.repeat && pause.offsetParent) pressPause();
});

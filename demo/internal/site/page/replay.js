// The controls of a replay.
import { find } from "./dom.js";

const position = find("#position", HTMLInputElement), speed = find("#speed", HTMLSelectElement), pause = find("#pause", HTMLElement);
let paused = false;

/** @param {string} file */
export async function startReplay(file) {
  const response = await fetch(`recordings/${encodeURIComponent(file)}`);
  if (!response.ok) throw new Error("There is no such recording.");
  const error = oyako.replay(new Uint8Array(await response.arrayBuffer()));
  if (error) throw new Error(`The replay could not start: ${error}.`);
  setPaused(false);
}

/** Shows how far the replay has come, and returns why it has stopped, or "". */
export function showProgress() {
  const { at, length, why } = oyako.controlReplay({});
  /** @param {number} s */
  const clock = (s) => `${Math.floor(s / 60)}:${String(Math.floor(s % 60)).padStart(2, "0")}`;
  position.max = String(length);
  if (!position.matches(":active")) position.valueAsNumber = at;
  find("#clock", HTMLElement).textContent = `${clock(at)} / ${clock(length)}`;
  return why;
}

/** @param {boolean} stop */
function setPaused(stop) {
  paused = stop;
  pause.textContent = paused ? "play" : "pause";
  oyako.controlReplay({ speed: paused ? 0 : Number(speed.value) });
}

pause.addEventListener("click", () => setPaused(!paused));
speed.addEventListener("change", () => setPaused(paused));
position.addEventListener("input", () => oyako.controlReplay({ at: position.valueAsNumber }));

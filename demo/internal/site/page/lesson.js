// The lesson panel's sliders and switches.
import { find } from "./dom.js";

/** A spectator has no inputs and fires no shots, so only these are of use to one. */
const spectatorSwitches = ["interpolation", "ghosts"];

export const panel = find("#lesson", HTMLFormElement);

/**
 * Shows the switches that have an effect on a game, in its own words. The others go back to their defaults.
 * @param {GameCard | undefined} game
 * @param {boolean} watching
 */
export function showLesson(game, watching) {
  const offered = (game?.Lesson ?? []).filter((s) => !watching || spectatorSwitches.includes(s.Name));
  for (const label of find("#switches", HTMLElement).querySelectorAll("label")) {
    const input = /** @type {HTMLInputElement} */ (label.querySelector("input"));
    const effect = offered.find((s) => s.Name === input.name)?.Effect;
    label.hidden = !effect;
    label.querySelector("small")?.replaceChildren(effect ?? "");
    if (effect) continue;
    input.checked = input.defaultChecked;
    input.value = input.defaultValue;
  }
  labelSliders();
}

/** Returns every setting by its name. */
export function settings() {
  /** @type {Record<string, number | boolean>} */
  const all = {};
  for (const input of panel.querySelectorAll("input")) {
    all[input.name] = input.type === "range" ? input.valueAsNumber : input.checked;
  }
  return all;
}

function labelSliders() {
  for (const input of panel.querySelectorAll("input")) {
    input.parentElement?.querySelector("output")?.replaceChildren(input.value + input.dataset.unit);
  }
}

panel.addEventListener("input", labelSliders);

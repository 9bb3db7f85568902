// The footer's buttons for sound and the lesson, and who has the keyboard during a game.
import { find } from "./dom.js";
import { panel } from "./lesson.js";
import { toggleMute } from "./sound.js";

/** In a window of fewer pixels, the lesson starts hidden. */
const roomy = "(min-width: 900px) and (min-height: 500px)";

const lessonButton = find("#panel", HTMLElement);

function toggleSound() {
  find("#sound", HTMLElement).textContent = toggleMute() ? "unmute" : "mute";
}

/** @param {boolean} shown */
function showPanel(shown) {
  panel.hidden = !shown;
  lessonButton.setAttribute("aria-expanded", String(shown));
}

const togglePanel = () => showPanel(Boolean(panel.hidden));

/**
 * @param {HTMLCanvasElement} screen
 * @param {() => boolean} inGame
 */
export function initFooter(screen, inGame) {
  showPanel(matchMedia(roomy).matches);
  find("#mute", HTMLElement).addEventListener("click", toggleSound);
  lessonButton.addEventListener("click", togglePanel);
  addEventListener("keydown", (e) => {
    if (!inGame() || e.repeat || e.ctrlKey || e.metaKey || e.altKey) return;
    if (e.code === "KeyM") toggleSound();
    if (e.code === "KeyL") togglePanel();
  });

  // The keys that work a control must not reach the game, which would swallow them.
  for (const part of [find("footer", HTMLElement), panel]) {
    part.addEventListener("keydown", (e) => /^(Arrow|Space|Enter)/.test(e.code) && e.stopPropagation());
  }
  // After a click on the panel or the footer, give the keyboard back to the game.
  addEventListener("click", (e) => {
    const byPointer = e.detail > 0;
    if (inGame() && byPointer && !(e.target instanceof HTMLSelectElement)) setTimeout(() => screen.focus());
  });
}

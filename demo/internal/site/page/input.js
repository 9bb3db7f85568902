// Gathers the keyboard and mouse between frames.

/** Keys that would otherwise scroll, or work the panel's last control. */
const claimed = /^(Arrow|Space)/;

/**
 * Returns a function that gives one frame's input.
 * @param {HTMLCanvasElement} screen
 * @returns {() => Controls}
 */
export function watch(screen) {
  const down = new Set(), struck = new Set();
  let x = 0, y = 0;
  /** @param {string} key */
  const press = (key) => {
    down.add(key);
    struck.add(key);
  };

  addEventListener("keydown", (e) => {
    const onControl = e.target instanceof HTMLInputElement || e.target instanceof HTMLButtonElement;
    if (e.ctrlKey || e.metaKey || e.altKey || !screen.offsetParent || (onControl && claimed.test(e.code))) return;
    if (claimed.test(e.code)) e.preventDefault();
    if (!e.repeat) press(e.code);
  });
  addEventListener("keyup", (e) => down.delete(e.code));
  screen.addEventListener("mousedown", (e) => press(`Mouse${e.button}`));
  screen.addEventListener("contextmenu", (e) => e.preventDefault());
  addEventListener("mouseup", (e) => down.delete(`Mouse${e.button}`));
  addEventListener("mousemove", (e) => {
    const corner = screen.getBoundingClientRect();
    [x, y] = [e.clientX - corner.x, e.clientY - corner.y];
  });
  addEventListener("blur", () => down.clear());
  document.addEventListener("visibilitychange", () => down.clear());

  return () => {
    const input = { down: [...down].join(" "), struck: [...struck].join(" "), x, y };
    struck.clear();
    return input;
  };
}

// Draws a kit.Scene with WebGL 2.
import { find } from "./dom.js";

const canvas = find("#scene", HTMLCanvasElement);

/** Reports whether this browser can draw a game in 3D. */
export const canDrawScenes = () => canvas.getContext("webgl2") !== null;

/** @param {Uint8Array} recording is empty in a flat game */
export function drawScene(recording) {
  canvas.hidden = recording.length === 0;
}

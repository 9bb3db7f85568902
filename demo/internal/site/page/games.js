// The games that the server offers.
import { canDrawScenes } from "./scene.js";

/** @type {GameCard[]} */
let cards = [];

/** @param {GameCard[]} all */
export function setGames(all) {
  cards = all;
}

/** @param {string | null} name */
export const findGame = (name) => cards.find((card) => card.Name === name);

/**
 * Returns why this browser cannot show a game, or "".
 * @param {string} name
 */
export function whyUnplayable(name) {
  const game = findGame(name);
  if (!game?.Is3D || canDrawScenes()) return "";
  return `${game.Title} needs WebGL 2, which this browser lacks or has switched off. The other games work without it.`;
}

// The first page: a game to choose, and a name.
import { find, make } from "./dom.js";

const form = find("#arrival", HTMLFormElement), name = find("#name", HTMLInputElement);

/**
 * Offers the games, with the one in the address chosen.
 * @param {Card[]} cards
 * @param {URLSearchParams} query
 * @param {(game: string, name: string) => void} play
 */
export function offer(cards, query, play) {
  let chosen = cards.find((c) => c.Name === query.get("game")) ?? cards.find((c) => c.First) ?? cards[0];
  for (const card of cards) {
    const radio = Object.assign(make("input"), { type: "radio", name: "game", value: card.Name, checked: card === chosen });
    radio.addEventListener("change", () => showControls((chosen = card)));
    find("#games", HTMLElement).append(make("label", radio, make("b", card.Title), card.Blurb));
  }
  showControls(chosen);
  name.value ||= query.get("name") ?? "";
  form.addEventListener("submit", () => play(chosen.Name, name.value));
}

/** @param {Card} card */
function showControls(card) {
  for (const list of document.querySelectorAll(".controls")) {
    list.replaceChildren(...(card.Controls ?? []).map((c) => make("li", make("kbd", c.Keys), c.Does)));
  }
}

form.addEventListener("submit", (e) => e.preventDefault());

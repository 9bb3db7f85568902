// The first page: a game to choose, a name, and the rooms that are open.
import { find, make } from "./dom.js";
import { listRooms } from "./lobby.js";

const form = find("#arrival", HTMLFormElement), name = find("#name", HTMLInputElement), code = find("#code", HTMLInputElement);

/** The room of the link that led here. @type {{code: string, watch: boolean} | null} */
let invitation = null;

/**
 * Offers the games, with the one in the address chosen.
 * @param {Site} site
 * @param {URLSearchParams} query
 * @param {(wish: Wish) => void} play
 */
export function offer(site, query, play) {
  const cards = site.Games;
  let chosen = cards.find((c) => c.Name === query.get("game")) ?? cards.find((c) => c.First) ?? cards[0];
  for (const card of cards) {
    const radio = Object.assign(make("input"), { type: "radio", name: "game", value: card.Name, checked: card === chosen });
    radio.addEventListener("change", () => {
      invite(null);
      showControls((chosen = card));
    });
    find("#games", HTMLElement).append(make("label", radio, make("b", card.Title), card.Blurb));
  }
  showControls(chosen);
  name.value ||= query.get("name") ?? "";
  const linked = query.get("watch") ?? query.get("room");
  invite(linked ? { code: linked, watch: query.has("watch") } : null);

  /** @param {Partial<Wish> | null} wish */
  const go = (wish) => play({ game: chosen.Name, name: name.value, ...wish });
  const enterCode = () => (code.value.trim() ? go({ code: code.value }) : code.focus());
  form.addEventListener("submit", () => (document.activeElement === code ? enterCode() : go(invitation)));
  find("#enter", HTMLElement).addEventListener("click", enterCode);
  find("#create", HTMLElement).addEventListener("click", () => go({ create: "public" }));
  find("#private", HTMLElement).addEventListener("click", () => go({ create: "private" }));
  for (const link of document.querySelectorAll(".inspector")) link.toggleAttribute("hidden", !site.Inspector);
  keepListed(cards, go);
}

/** @param {typeof invitation} to */
export function invite(to) {
  invitation = to;
  find("#play", HTMLElement).textContent = to ? `${to.watch ? "Watch" : "Join"} room ${to.code.slice(0, 8)}` : "Play";
}

/** @param {Card | undefined} card */
export function showControls(card) {
  for (const list of document.querySelectorAll(".controls")) {
    list.replaceChildren(...(card?.Controls ?? []).map((c) => make("li", make("kbd", c.Keys), c.Does)));
  }
}

/**
 * @param {Card[]} cards
 * @param {(wish: Partial<Wish>) => void} go
 */
async function keepListed(cards, go) {
  /** @type {(label: string, wish: Partial<Wish>, disabled?: boolean) => HTMLElement} */
  const button = (label, wish, disabled) => Object.assign(make("button", label), { type: "button", disabled, onclick: () => go(wish) });
  /** @param {Room} room */
  const row = ({ game, code, title, players = 0, spectators, seats }) => make("li",
    make("b", cards.find((c) => c.Name === game)?.Title ?? game), make("span", title || code),
    make("small", `${players} of ${seats}${spectators ? `, ${spectators} watching` : ""}`),
    button("join", { code }, players >= seats), button("watch", { code, watch: true }));
  /** @param {string} file */
  const replay = (file) => make("li", make("b", "Replay"), make("span", file.replace(/\.oyako$/, "")), button("replay", { replay: file }));

  for (let shown = ""; ; await new Promise((wake) => setTimeout(wake, 1500))) {
    if (document.hidden || document.body.dataset.phase !== "arrival") continue;
    /** @type {[Room[], string[] | null]} */
    const [rooms, files] = await Promise.all([listRooms().catch(() => []), fetch("recordings/").then((r) => r.json()).catch(() => null)]);
    // Rows are left alone while nothing changes, so that they keep the focus.
    if (shown === (shown = JSON.stringify([rooms, files]))) continue;
    find("#rooms", HTMLElement).replaceChildren(...rooms.map(row), ...(files ?? []).map(replay));
  }
}

form.addEventListener("submit", (e) => e.preventDefault());

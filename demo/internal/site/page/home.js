// The home page: a game to choose, a name, and the rooms that are open.
import { find, make } from "./dom.js";
import { listRooms } from "./lobby.js";

const form = find("#home", HTMLFormElement), name = find("#name", HTMLInputElement), code = find("#code", HTMLInputElement);

/** The room of the link that led here. @type {{code: string, watch: boolean} | null} */
let invitation = null;

/**
 * Lists the games, selects the one that the address names, and connects the buttons to play.
 * @param {Site} site
 * @param {URLSearchParams} query
 * @param {(request: PlayRequest) => void} play
 */
export function initHomePage(site, query, play) {
  const cards = site.Games;
  let chosen = cards.find((c) => c.Name === query.get("game")) ?? cards.find((c) => c.First) ?? cards[0];
  for (const card of cards) {
    const radio = Object.assign(make("input"), { type: "radio", name: "game", value: card.Name, checked: card === chosen });
    radio.addEventListener("change", () => {
      setInvitation(null);
      chosen = card;
      showControls(card);
    });
    find("#games", HTMLElement).append(make("label", radio, make("b", card.Title), card.Blurb));
  }
  showControls(chosen);
  name.value ||= query.get("name") ?? "";
  const linked = query.get("watch") ?? query.get("room");
  setInvitation(linked ? { code: linked, watch: query.has("watch") } : null);

  /** @param {Partial<PlayRequest> | null} request */
  const start = (request) => play({ game: chosen.Name, name: name.value, ...request });
  const enterCode = () => (code.value.trim() ? start({ code: code.value }) : code.focus());
  form.addEventListener("submit", () => (document.activeElement === code ? enterCode() : start(invitation)));
  find("#enter", HTMLElement).addEventListener("click", enterCode);
  find("#create", HTMLElement).addEventListener("click", () => start({ create: "public" }));
  find("#private", HTMLElement).addEventListener("click", () => start({ create: "private" }));
  for (const link of document.querySelectorAll(".inspector")) link.toggleAttribute("hidden", !site.Inspector);
  pollRooms(cards, start);
}

/** @param {typeof invitation} to */
export function setInvitation(to) {
  invitation = to;
  find("#play", HTMLElement).textContent = to ? `${to.watch ? "Watch" : "Join"} room ${to.code.slice(0, 8)}` : "Play";
}

/** @param {GameCard | undefined} card */
export function showControls(card) {
  for (const list of document.querySelectorAll(".controls")) {
    list.replaceChildren(...(card?.Controls ?? []).map((c) => make("li", make("kbd", c.Keys), c.Does)));
  }
}

/**
 * Keeps the list of rooms and recordings current while the home page is visible.
 * @param {GameCard[]} cards
 * @param {(request: Partial<PlayRequest>) => void} start
 */
async function pollRooms(cards, start) {
  /** @type {(label: string, request: Partial<PlayRequest>, disabled?: boolean) => HTMLElement} */
  const button = (label, request, disabled) => Object.assign(make("button", label), { type: "button", disabled, onclick: () => start(request) });
  /** @param {Room} room */
  const row = ({ game, code, title, players = 0, spectators, seats }) => make("li",
    make("b", cards.find((c) => c.Name === game)?.Title ?? game), make("span", title || code),
    make("small", `${players} of ${seats}${spectators ? `, ${spectators} watching` : ""}`),
    button("join", { code }, players >= seats), button("watch", { code, watch: true }));
  /** @param {string} file */
  const replay = (file) => make("li", make("b", "Replay"), make("span", file.replace(/\.oyako$/, "")), button("replay", { replay: file }));

  for (let shown = ""; ; await new Promise((resolve) => setTimeout(resolve, 1500))) {
    if (document.hidden || document.body.dataset.phase !== "home") continue;
    /** @type {[Room[], string[] | null]} */
    const [rooms, files] = await Promise.all([listRooms().catch(() => []), fetch("recordings/").then((r) => r.json()).catch(() => null)]);
    // Rows are left alone while nothing changes, so that they keep the focus.
    const latest = JSON.stringify([rooms, files]);
    if (latest === shown) continue;
    shown = latest;
    find("#rooms", HTMLElement).replaceChildren(...rooms.map(row), ...(files ?? []).map(replay));
  }
}

form.addEventListener("submit", (e) => e.preventDefault());

// The home page: a game to choose, a name, and the ways into a room.
import { query, readInvitation, showHomeInAddress } from "./address.js";
import { find, make } from "./dom.js";
import { findGame, whyUnplayable } from "./games.js";
import { initName, playerName } from "./name.js";
import { pollRooms } from "./rooms.js";
import { unreachableText } from "./server.js";

const form = find("#home", HTMLFormElement);
const codeField = find("#code", HTMLInputElement);
const playButton = find("#play", HTMLElement);
const error = find("#error", HTMLElement);

/** The room of the link that led here. @type {Invitation | undefined} */
let linkedRoom;

/** Returns the name of the game whose card is selected. */
export const chosenGame = () => find("#games :checked", HTMLInputElement).value;

/** Returns the room that Play leads to, or undefined for a quick match. */
const wantedRoom = () => readInvitation(codeField.value) ?? linkedRoom;

/**
 * Lists the games, selects the one that the address names, and connects the buttons to enter.
 * @param {Site} site
 * @param {(request: PlayRequest) => void} enter
 */
export function initHomePage(site, enter) {
  const first = findGame(query().get("game")) ?? site.Games.find((card) => card.First) ?? site.Games[0];
  find("#games", HTMLElement).append(...site.Games.map((card) => makeCard(card, card === first)));
  initName(query().get("name"));
  if (query().get("room") || query().get("watch")) linkedRoom = readInvitation(location.search);
  showChoice();
  for (const link of document.querySelectorAll(".inspector")) link.toggleAttribute("hidden", !site.Inspector);

  /** @param {Partial<PlayRequest>} [choice] what differs from a quick match of the chosen game; a game only if it is known */
  const start = (choice = {}) => {
    const game = choice.game ?? chosenGame();
    const knowsGame = choice.game || !choice.code;
    error.textContent = knowsGame ? whyUnplayable(game) : "";
    if (!error.textContent) enter({ ...choice, game, name: playerName() });
  };
  form.addEventListener("submit", () => start(wantedRoom()));
  find("#enter", HTMLElement).addEventListener("click", () => (readInvitation(codeField.value) ? start(wantedRoom()) : codeField.focus()));
  find("#create", HTMLElement).addEventListener("click", () => start({ create: "public" }));
  find("#private", HTMLElement).addEventListener("click", () => start({ create: "private" }));
  codeField.addEventListener("input", labelPlayButton);
  pollRooms(start, forgetUnreachable);
}

/**
 * Returns to the home page from a visit.
 * @param {string} why an error to show, or ""
 */
export function showHomePage(why) {
  document.body.dataset.phase = "home";
  linkedRoom = undefined;
  if (!why) codeField.value = ""; // after an error it may need only a correction
  showChoice();
  if (why) error.textContent = why;
  playButton.focus();
}

/** @param {GameCard | undefined} card */
export function showControls(card) {
  for (const list of document.querySelectorAll(".controls")) {
    list.replaceChildren(...(card?.Controls ?? []).map((c) => make("li", make("kbd", c.Keys), c.Does)));
  }
}

/**
 * @param {GameCard} card
 * @param {boolean} checked
 */
function makeCard(card, checked) {
  const radio = Object.assign(make("input"), { type: "radio", name: "game", value: card.Name, checked });
  radio.addEventListener("change", () => {
    linkedRoom = undefined;
    showHomeInAddress(card.Name);
    showChoice();
  });
  return make("label", radio, make("b", card.Title), make("span", card.Blurb));
}

function showChoice() {
  const card = findGame(chosenGame());
  showControls(card);
  find("#blurb", HTMLElement).textContent = card?.Blurb ?? "";
  error.textContent = whyUnplayable(chosenGame());
  labelPlayButton();
}

function labelPlayButton() {
  const room = wantedRoom();
  playButton.textContent = room ? `${room.watch ? "Watch" : "Join"} room ${room.code.slice(0, 8)}` : "Play";
}

function forgetUnreachable() {
  if (error.textContent === unreachableText) error.textContent = "";
}

form.addEventListener("submit", (e) => e.preventDefault());

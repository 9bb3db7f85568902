// The page's address and the browser's history. A room or recording is one entry, right after the home page's.

/** The parameters that lead to a room or a recording. */
const placeParameters = ["room", "watch", "replay"];

/** Set while the browser is on its way back to the home page's entry. */
let goingBack = false;

/** Returns the parameters of the page's address. */
export const query = () => new URLSearchParams(location.search);

/** @type {() => PlayRequest | undefined} Returns what the present entry leads to, unless it is the home page's. */
export const requestInHistory = () => history.state?.request;

/**
 * Reads a room's code, or a link that has one. Spaces and punctuation do not count.
 * @param {string} text
 * @returns {Invitation | undefined}
 */
export function readInvitation(text) {
  const link = text.match(/[?&](room|watch)=([\w%+-]+)/);
  const code = (link?.[2] ?? text).replace(/%20|[\s+\p{P}\p{Cf}]/gu, "").toUpperCase();
  return code ? { code, watch: link?.[1] === "watch" } : undefined;
}

/**
 * Returns the parameters that lead to a request's room or recording.
 * @param {Partial<PlayRequest>} request
 * @returns {Record<string, string>}
 */
function parametersOf({ game = "", code, watch, replay }) {
  if (replay) return { replay };
  return code ? { game, [watch ? "watch" : "room"]: code } : { game };
}

/**
 * Returns the link that leads others to a room or recording.
 * @param {Partial<PlayRequest>} request
 */
export const linkTo = (request) => new URL(`?${new URLSearchParams(parametersOf(request))}`, location.href).href;

/**
 * Returns the page's address with another place in it. It has no name, since it may be shared.
 * @param {Record<string, string>} place
 */
function addressWith(place) {
  const parameters = query();
  for (const name of ["name", ...placeParameters]) parameters.delete(name);
  for (const [name, value] of Object.entries(place)) parameters.set(name, value);
  return `?${parameters}`;
}

/**
 * Makes the present entry lead to a request, so that a reload repeats it. From the home page it adds an entry.
 * @param {PlayRequest} request
 */
export function showInAddress(request) {
  const address = addressWith(parametersOf(request));
  if (requestInHistory()) history.replaceState({ request }, "", address);
  else history.pushState({ request }, "", address);
}

/**
 * Makes the home page's entry name a game, and no room or recording.
 * @param {string} game
 */
export const showHomeInAddress = (game) => history.replaceState(null, "", addressWith({ game }));

/** Does what the browser's Back does from a room. A second call meanwhile would leave the site, and is ignored. */
export function goBack() {
  if (goingBack || !requestInHistory()) return;
  goingBack = true;
  history.back();
}

/** @param {() => void} follow is called when the visitor has come to another entry, or back to a page that the browser kept */
export function onHistoryChange(follow) {
  addEventListener("popstate", () => {
    goingBack = false;
    follow();
  });
  addEventListener("pageshow", (e) => e.persisted && follow());
}

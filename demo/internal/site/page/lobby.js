// The lobby's service, as JSON over HTTP.

/**
 * Calls a method, or throws an error whose message is a sentence.
 * @param {string} method
 * @param {object} request
 */
async function call(method, request) {
  let response, answer;
  try {
    response = await fetch(`oyako.lobby.v1.Lobby/${method}`, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(request) });
    answer = await response.json();
  } catch {
    throw new Error("The server cannot be reached. Is it still running?");
  }
  if (!response.ok) throw new Error(`${String(answer.message).replace(/^./, (c) => c.toUpperCase())}.`);
  return answer;
}

/** @type {() => Promise<Room[]>} */
export const listRooms = async () => (await call("ListRooms", {})).rooms ?? [];

/**
 * @param {PlayRequest} request
 * @returns {Promise<Ticket>}
 */
export async function getTicket({ game, name, code, watch, create }) {
  if (create) code = (await call("CreateRoom", { game, private: create === "private", title: name && `${name}'s room` })).code;
  return code ? call("JoinRoom", { code, name, watch }) : call("QuickMatch", { game, name });
}

/** @param {unknown} error */
export const errorText = (error) => (error instanceof Error ? error.message : String(error));

/**
 * Returns the link that leads others to a room.
 * @param {Room} room
 * @param {"room" | "watch"} how
 */
export const linkTo = (room, how) => new URL(`?${new URLSearchParams({ game: room.game, [how]: room.code })}`, location.href).href;

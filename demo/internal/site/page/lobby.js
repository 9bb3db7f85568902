// The lobby's service, as JSON over HTTP.
import { ask, unreachableText } from "./server.js";

/**
 * Calls a method, or throws an error whose message is a sentence.
 * @param {string} method
 * @param {object} request
 * @param {{key?: string, signal?: AbortSignal}} [options] the key is a seat's
 */
async function call(method, request, { key, signal } = {}) {
  const headers = new Headers({ "Content-Type": "application/json" });
  if (key) headers.set("Oyako-Player", key);
  const response = await ask(`oyako.lobby.v1.Lobby/${method}`, { method: "POST", headers, body: JSON.stringify(request), signal });
  const answer = await response.json().catch(() => undefined);
  if (!answer) throw new Error(unreachableText);
  if (!response.ok) throw new Error(`${String(answer.message).replace(/^./, (c) => c.toUpperCase())}.`);
  return answer;
}

/** @type {(signal: AbortSignal) => Promise<Room[]>} */
export const listRooms = async (signal) => (await call("ListRooms", {}, { signal })).rooms ?? [];

/** @type {(request: PlayRequest) => Promise<Room>} */
export const createRoom = ({ game, name, create }) => call("CreateRoom", { game, private: create === "private", title: name && `${name}'s room` });

/**
 * Asks for a place in the room with the request's code, or else for a quick match.
 * @param {PlayRequest} request
 * @param {string} [key]
 * @returns {Promise<Ticket>}
 */
export function getTicket({ game, name, code, watch }, key) {
  return code ? call("JoinRoom", { code, name, watch }, { key }) : call("QuickMatch", { game, name }, { key });
}

import { requestTicket } from "../../replication/typescript/dist/lobby.js";
import { Client } from "./client.js";

/**
 * Asks a lobby for a ticket, and connects to the node that runs the room.
 * @param {string} lobby its address, such as "http://localhost:8080"
 * @param {{game: string, name?: string} | {code: string, name?: string, watch?: boolean}} request any room of a game, or one by its code
 */
export async function join(lobby, request) {
  const { url, token } = await requestTicket(lobby, request);
  return new Client(url.href.replace(/^http/, "ws"), token);
}

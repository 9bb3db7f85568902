import { Client } from "./client.js";

/**
 * Asks a lobby for a ticket, in plain JSON, and connects to the node that runs the room.
 * @param {string} lobby its address, such as "http://localhost:8080"
 * @param {{game: string, name?: string} | {code: string, name?: string, watch?: boolean}} request any room of a game, or one by its code
 */
export async function join(lobby, request) {
  const method = "code" in request ? "JoinRoom" : "QuickMatch";
  const response = await fetch(new URL(`/oyako.lobby.v1.Lobby/${method}`, lobby), {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(request),
  });
  if (!response.ok) throw new Error(`${method} has failed with status ${response.status}: ${await response.text()}`);
  const ticket = /** @type {{token: string, room: {address?: {api?: string}}}} */ (await response.json());
  const socket = new URL("/oyako.lobby.v1.Lobby/Socket", ticket.room.address?.api || lobby);
  socket.protocol = socket.protocol.replace("http", "ws");
  return new Client(socket, ticket.token);
}

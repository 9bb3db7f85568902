// Joins an arena, walks a few metres, waits until someone else has too, and leaves.
//
//	node --experimental-websocket arena.js http://localhost:8080

import { join } from "./lobby.js";

/** @import { Entity } from "./protocol.js" */

const METRES = 2;

/** @param {Entity} player */
const alive = (player) => !player.components.Body.Dead;
/** @param {Entity} player */
const place = ({ components: { Body } }) => ({ x: Number(Body["Pos.X"]), y: Number(Body["Pos.Y"]) });

const client = await join(process.argv[2] ?? "http://localhost:8080", { game: "arena", name: "Node" });
client.on("mistake", (text) => {
  throw new Error(text);
});

/** @type {Map<Entity, {x: number, y: number}>} where each player was first seen alive */
const starts = new Map();
client.on("tick", () => {
  for (const player of client.having("Body")) {
    if (!alive(player)) starts.delete(player);
    else if (!starts.has(player)) starts.set(player, place(player));
  }
});

/** @param {Entity} player */
function hasWalked(player) {
  const from = starts.get(player);
  return from !== undefined && Math.hypot(place(player).x - from.x, place(player).y - from.y) >= METRES;
}

const me = await client.until(() => client.mine("Keys"));
const { x, y } = await client.until(() => starts.get(me));
console.log(`joined ${client.schema?.game} as player ${client.peer}`);

client.write(me, { Keys: { "Move.X": x > 0 ? -1 : 1, "Move.Y": y > 0 ? -1 : 1 }, Aim: { Angle: Math.atan2(-y, -x) } });
await client.until(() => hasWalked(me));
console.log(`walked ${METRES} m`);

const other = await client.until(() => client.having("Body").find((player) => player !== me && hasWalked(player)));
console.log(`saw ${JSON.stringify(other.components.Record.Name)} walk ${METRES} m`);
client.close();

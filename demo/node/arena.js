// Joins an arena, walks a few metres, waits until someone else has too, and leaves.
//
//	node --experimental-websocket arena.js http://localhost:8080

import { join } from "./lobby.js";

/** @import { Entity } from "./protocol.js" */

const METRES = 3;

/** @param {Entity} player */
const positionOf = ({ components: { Body } }) => ({ x: Number(Body["Pos.X"]), y: Number(Body["Pos.Y"]) });

const client = await join(process.argv[2] ?? "http://localhost:8080", { game: "arena", name: "Node" });
client.on("mistake", (text) => {
  throw new Error(text);
});

/** @type {Map<Entity, {x: number, y: number, metres: number}>} where each living player is, and how far it has come */
const trails = new Map();
client.on("tick", () => {
  for (const player of client.having("Body")) {
    const { x, y } = positionOf(player);
    const last = trails.get(player) ?? { x, y, metres: 0 };
    if (player.components.Body.Dead) trails.delete(player);
    else trails.set(player, { x, y, metres: last.metres + Math.hypot(x - last.x, y - last.y) });
  }
});

/** @param {Entity} player */
const hasWalked = (player) => (trails.get(player)?.metres ?? 0) >= METRES;

const me = await client.until(() => client.mine("Keys"));
const { x, y } = await client.until(() => trails.get(me));
console.log(`joined ${client.schema?.game} as player ${client.peer}`);

client.write(me, { Keys: { "Move.X": x > 0 ? -1 : 1, "Move.Y": y > 0 ? -1 : 1 }, Aim: { Angle: Math.atan2(-y, -x) } });
await client.until(() => hasWalked(me));
console.log(`walked ${METRES} m`);

const other = await client.until(() => client.having("Body").find((player) => player !== me && hasWalked(player)));
console.log(`saw ${JSON.stringify(other.components.Record.Name)} walk ${METRES} m`);
client.close();

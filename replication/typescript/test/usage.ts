// This is never run. The type checker must accept all of it but the lines that are marked.

import { type Client, connect } from "../dist/index.js";
import type { Game } from "./yard.js";

export async function typed(): Promise<number> {
  const client: Client<Game> = await connect<Game>("/plain");
  client.predict(["Body", "Keys"], ({ Body, Keys }, tick) => {
    Body.Pos.X += Keys.Move.X * tick.seconds;
  });
  const me = client.mine("Body", "Keys");
  if (!me) return 0;
  client.write(me, { Keys: { Move: { X: 1 } }, Badge: { Items: { rope: 1 } } });
  client.on("change", (entity, name) => name === "Aim" && entity.components.Aim?.Angle.toFixed());
  client.onMessage("Note", (note) => note.Parts[0].Parts[0].At.getTime());
  client.onRequest("Sum", ({ A, B }) => A + B);
  client.send("Wave", { At: me.id }, me);
  client.despawn(await client.spawn("sign", { Badge: { Text: "hi" } }));

  // @ts-expect-error: only the server writes it
  client.write(me, { Body: {} });
  // @ts-expect-error: there is no such field
  client.write(me, { Keys: { Move: { Z: 1 } } });
  // @ts-expect-error: it was not asked for, so the entity may lack it
  me.components.Aim.Angle;
  // @ts-expect-error: only the owner is sent it
  me.components.Body.LastTick.toFixed();
  // @ts-expect-error: there is no such component
  client.having("Bodies");
  // @ts-expect-error: it is a request
  client.send("Sum", {});
  // @ts-expect-error: the field is a number
  client.send("Count", { N: "one" });
  return me.components.Body.Pos.X + (await client.request("Sum", { A: 1 }));
}

export async function untyped(): Promise<number> {
  const client = await connect("/plain");
  const me = client.mine("Body");
  if (me) client.write(me, { Keys: { Move: { X: 1 } } });
  client.predict(["Body"], ({ Body }) => Body.Pos.X++);
  client.send("Count", { N: 1 });
  return me?.components.Body.Pos.X + (await client.request("Sum", { A: 1 }));
}

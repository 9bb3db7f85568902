import assert from "node:assert/strict";
import { test } from "node:test";
import { Network } from "./network.js";

/** Gives objects their prototype, so that they compare equal to literals. */
const plain = structuredClone;

function logEvents(client) {
  const log = [];
  for (const name of ["spawn", "despawn"]) client.on(name, (entity) => log.push(`${name} ${entity.kind}`));
  client.on("change", (_entity, component) => component === "Spinner" || component === "Body" || log.push(`change ${component}`));
  client.on("level", (name) => log.push(`level ${name}`));
  client.onMessage("Wave", ({ At }, entity) => log.push(`wave ${client.entities.get(At) === entity}`));
  return log;
}

test("an entity has nested values, and only the fields that its player may see", async (t) => {
  const net = new Network(t);
  const ann = await net.play();
  const bob = await net.play();
  ann.client.write(ann.me, { Badge: { Text: "Ann", Items: { rope: 2 }, Slots: [undefined, 300], Friend: bob.me.id }, Aim: { Angle: 7 } });
  ann.client.write(ann.me, { Aim: { Look: { W: 4, X: 3, Y: 0, Z: 0 } } });
  assert.equal(ann.me.components.Badge.Text, "Ann", "its own shows at once");
  await net.run(1000);
  const { Aim, ...others } = plain(bob.client.entities.get(ann.me.id).components);
  assert.deepEqual(others, {
    Body: { Pos: { X: 0, Y: 0 }, Jumps: 0, Turned: 0 },
    Badge: { Text: "Ann", Rank: 0, Items: { rope: 2 }, Slots: [0, 255], Friend: bob.me.id },
  });
  assert.ok(Math.abs(Aim.Angle - (7 - 2 * Math.PI)) < 0.004);
  assert.ok(Math.hypot(Aim.Look.X - 0.6, Aim.Look.W - 0.8) < 0.002);
  assert.deepEqual(ann.errors, []);
});

test("angles and quaternions turn evenly, by the shorter way, and a stepped float does not blend", async (t) => {
  const net = new Network(t);
  const player = await net.play({ fps: 144 });
  const { Spinner } = player.client.having("Spinner")[0].components;
  let frames = 0;
  player.afterFrame = () => {
    const angle = (2 * Math.PI * player.client.shownTick) / 90;
    const [, , z, w] = Spinner.Rotation;
    assert.ok(Math.abs(Math.sin((Spinner.Angle - angle) / 2)) < 1e-3 && Math.abs(Spinner.Angle) <= Math.PI + 1e-6);
    assert.ok(Math.abs(Math.sin(Math.atan2(z, w) - angle / 2)) < 1e-3 && Math.abs(Math.hypot(z, w) - 1) < 1e-4);
    assert.equal(Spinner.Phase, 2 * Math.floor(player.client.shownTick / 2));
    frames++;
  };
  await net.run(4000);
  assert.ok(frames > 500);
});

test("a latest value is shown as it comes, and a smoothed one is approached", async (t) => {
  const net = new Network(t);
  const player = await net.play();
  const shown = [];
  player.afterFrame = () => {
    shown.push([player.client.having("Score")[0].components.Score, player.client.having("Gauge")[0].components.Gauge.Level]);
  };
  await player.order("gauge", 8);
  await net.run(1500);
  const first = shown.findIndex(([score]) => score !== 0);
  assert.equal(shown[first][0], 8);
  assert.ok(Math.abs(shown[first + 5][1] - 4) < 0.1, "half of the way in 100 ms");
  assert.equal(shown.at(-1)[1], 8);
});

test("callbacks come in order", async (t) => {
  const net = new Network(t);
  const player = await net.play();
  const log = logEvents(player.client);
  const after = async (what, amount) => {
    await player.order(what, amount);
    await net.run(500);
    return log.splice(0);
  };
  assert.deepEqual(await after("spark"), ['spawn "; spark */', "wave true", 'despawn "; spark */']);
  assert.deepEqual(await after("mark"), ["change __proto__"]);
  assert.equal(player.client.mine("__proto__"), player.me);
  assert.deepEqual(await after("unmark"), ["change __proto__"]);
  assert.equal(player.client.mine("__proto__"), undefined);
  assert.deepEqual(await after("rank", 3), ["change Badge"]);
  const level = await after("level");
  assert.deepEqual(
    level.map((line) => line.split(" ")[0]),
    ["despawn", "despawn", "despawn", "level", "spawn", "spawn"],
  );
  assert.equal(player.client.level, "cellar");
  const me = player.client.mine("Keys");
  player.client.write(me, { Keys: { Move: { X: 1 } } });
  await net.run(1000);
  assert.ok(player.client.confirmed(me, "Body").Pos.X > 3);
});

test("a callback that throws loses no other call", async (t) => {
  const net = new Network(t);
  const player = await net.play();
  const got = [];
  player.client.onMessage("Count", ({ N }) => {
    got.push(N);
    if (N === 2) throw new Error("a mistake of the game's");
  });
  void player.client.request("Order", { What: "count", Amount: 6 });
  await assert.rejects(net.run(1000), /a mistake of the game's/);
  await net.run(1000);
  assert.deepEqual(got, [1, 2, 3, 4, 5, 6]);
});

test("an overrule is not undone by the writes that were on their way", async (t) => {
  const net = new Network(t);
  const player = await net.play();
  const watcher = await net.play();
  player.beforeFrame = () => player.client.write(player.me, { Badge: { Rank: player.me.components.Badge.Rank + 1 } });
  const ranks = [];
  watcher.afterFrame = () => ranks.push(watcher.client.entities.get(player.me.id).components.Badge.Rank);
  await player.order("rank", 1000);
  await net.run(1000);
  player.beforeFrame = undefined;
  assert.ok(ranks.every((rank, i) => i === 0 || rank >= ranks[i - 1]));
  assert.ok(ranks.at(-1) > 1010);
  await net.run(100);
  assert.equal((await player.report()).Badge.Rank, player.me.components.Badge.Rank);
});

test("an entity that changes hands obeys its new owner, and nobody gets an error", async (t) => {
  const net = new Network(t);
  const ann = await net.play();
  const bob = await net.play();
  ann.beforeFrame = () => ann.client.write(ann.me, { Keys: { Move: { X: 1 }, Turn: 1 }, Aim: { Angle: net.now } });
  await ann.order("give", bob.client.peer);
  await net.run(500);
  const given = bob.client.entities.get(ann.me.id);
  assert.deepEqual([ann.me.owner, given.owner, ann.client.mine("Keys")], [bob.client.peer, bob.client.peer, undefined]);
  assert.equal("LastTick" in ann.me.components.Body, false);
  for (const entity of [given, bob.me]) bob.client.write(entity, { Keys: { Move: { Y: 1 } } });
  await net.run(1000);
  assert.ok(ann.me.components.Body.Pos.Y > 2 && Math.abs(given.components.Body.Pos.Y - bob.me.components.Body.Pos.Y) < 1e-3);
  assert.deepEqual([ann.errors, bob.errors], [[], []]);
});

test("an onlooker sees no jump when an entity changes hands", async (t) => {
  const net = new Network(t);
  const [ann, bob, onlooker] = [await net.play(), await net.play(), await net.play()];
  ann.client.write(ann.me, { Keys: { Move: { X: 1 } } });
  await net.run(1000);
  const places = [];
  onlooker.afterFrame = () => places.push(onlooker.client.entities.get(ann.me.id).components.Body.Pos.X);
  await ann.order("give", bob.client.peer);
  await net.run(500);
  assert.ok(places.every((x, i) => i === 0 || x - places[i - 1] < (1.2 * 5) / 60));
});

test("a client spawns, writes and despawns an entity of its own", async (t) => {
  const net = new Network(t);
  const ann = await net.play();
  const bob = await net.play();
  const signs = () => bob.client.having("Badge").filter((entity) => entity.kind === "sign");
  const sign = await net.finish(ann.client.spawn("sign", { Badge: { Text: "hi" } }));
  await assert.rejects(net.finish(ann.client.spawn("sign")), { code: "invalid", message: /may have 1 of sign/ });
  ann.client.write(sign, { Badge: { Rank: 4 } });
  await net.run(500);
  assert.deepEqual([signs()[0].components.Badge.Text, signs()[0].components.Badge.Rank], ["hi", 4]);
  ann.client.despawn(sign);
  await net.run(500);
  assert.deepEqual([signs(), ann.client.entities.has(sign.id)], [[], false]);
});

test("a mistake is named, and takes no other field with it", async (t) => {
  const net = new Network(t);
  const player = await net.play();
  const { client, me } = player;
  for (const [mistake, message] of [
    [() => client.write(me, { Keys: { Move: { Z: 1 } } }), "Keys.Move has no Z; it has X, Y"],
    [() => client.write(me, { Keys: { Jump: true, Move: { X: NaN } } }), "Keys.Move.X must be a finite number, not NaN"],
    [() => client.write(me, { Keys: { Jump: 1 } }), "Keys.Jump must be true or false, not 1"],
    [() => client.write(me, { Keys: { Move: 1 } }), "Keys.Move must be an object"],
    [() => client.write(me, { Body: {} }), /Body is neither an input nor client-authoritative/],
    [() => client.having("constructor"), /^the game has no component "constructor"; it has Aim, Badge/],
    [() => client.send("toString", {}), 'the game has no message "toString"; it has Count, Note, Wave'],
    [() => client.write(me, { Badge: { Text: "ééééé" } }), "Badge.Text takes 10 bytes, and 8 is the most"],
    [() => client.write(me, { Badge: { Items: { rope: "2" } } }), "Badge.Items[rope] must be a finite number, not of type string"],
    [() => client.write(me, { Aim: { Look: { X: NaN, Y: 0, Z: 0, W: 1 } } }), "Aim.Look.X must be a finite number, not NaN"],
    [() => client.write(me, { Aim: { Look: [0, 0, 0, 1] } }), "Aim.Look must be an object, not of type array"],
    [() => client.write(me, { Aim: { Look: { Y: 0.5 } } }), /must have all four/],
    [() => client.write(undefined, {}), /write takes an entity, not undefined/],
    [() => client.predict("Body", () => {}), /takes an array of names/],
    [() => client.send("Sum", {}), /Sum is a request/],
    [() => client.send("Note", { Tags: new Map() }), /a Map or Set cannot be sent/],
    [() => client.send("Note", { Text: "x".repeat(70_000) }), /65536 is the most/],
    [() => client.predict(["Aim"], () => {}), /none of Aim is declared as ecs.Predicted/],
    [() => client.on("spawned", () => {}), /there is no event "spawned"/],
    [() => client.update(Date.now()), /takes a time from performance.now/],
  ]) {
    assert.throws(mistake, { message });
  }

  client.write(me, { Badge: { Items: { ["x".repeat(40)]: 1 }, Rank: 5 }, Keys: { Move: { X: 1 } } });
  client.send("Count", { N: "one" });
  await net.run(2000);
  assert.equal(player.errors.length, 2);
  assert.match(player.errors.join(), /^Count.N: .*,Badge.Items: it takes 44 bytes, and 32 is the most$/);
  assert.equal((await player.report()).Badge.Rank, 5);
  assert.ok(client.confirmed(me, "Body").Pos.X > 5);
  assert.equal(client.confirmed(me, "Body").Jumps, 0);

  client.predict(["Body"], ({ Body }) => Object.assign(Body, { Turned: Body.Turnd + 1 }));
  await assert.rejects(net.run(100), { message: "a step has made Body.Turned NaN" });
});

test("a message comes back as it was sent, and a player's keys stay data", async (t) => {
  const net = new Network(t);
  const ann = await net.play();
  const bob = await net.play();
  const Tags = JSON.parse('{"__proto__": "a", "constructor": "b", ".": "c", "\ufeffd": "e"}');
  const sent = { Text: "é😀", Tags, Data: Uint8Array.of(1, 2), At: new Date(1e12), Big: 2n ** 63n + 1n, Parts: [{ Big: 2 ** 40 }] };
  const echo = new Promise((resolve) => ann.client.onMessage("Note", resolve));
  ann.client.send("Note", sent);
  const got = await net.finish(echo);
  const inner = { Text: "", Tags: {}, Data: new Uint8Array(), At: new Date("0001-01-01T00:00:00Z"), Big: 2 ** 40, Parts: [] };
  assert.deepEqual(plain(got), { ...sent, Parts: [inner] });
  assert.equal(Object.getPrototypeOf(got.Tags), null);

  ann.client.write(ann.me, { Badge: { Items: JSON.parse('{"__proto__": 7}') } });
  await net.run(500);
  assert.deepEqual(Object.entries(bob.client.entities.get(ann.me.id).components.Badge.Items), [["__proto__", 7]]);
  assert.throws(() => ann.client.write(ann.me, JSON.parse('{"Badge": {"__proto__": {"polluted": 1}}}')), /Badge has no __proto__/);
});

test("a request is answered, refused or timed out, in both directions", async (t) => {
  const net = new Network(t);
  const player = await net.join();
  const ask = (...args) => net.finish(player.client.request(...args));
  assert.equal(await ask("Sum", { A: 2, B: 3 }), 5);
  await assert.rejects(ask("Sum", { A: -1 }), { code: "refused", message: "A is negative" });
  await assert.rejects(ask("Sum", { C: 1 }), { code: "invalid", message: /Sum.Body/ });
  await assert.rejects(ask("Order", { What: "ignore" }, 700), { code: "timeout" });
  await assert.rejects(ask("Count", {}), /no request "Count"/);

  assert.match(await player.order("ask", 1), /request refused: the other side has no handler/);
  player.client.onRequest("Sum", async ({ A, B }) => {
    if (A > 5) throw new Error("too hard");
    return A + B;
  });
  assert.equal(await player.order("ask", 4), "5 <nil>");
  assert.equal(await player.order("ask", 6), "0 request refused: too hard");
});

test("messages arrive in a hidden tab, but not before the game's first update", async (t) => {
  const net = new Network(t);
  const player = await net.join();
  player.hidden = true;
  await net.run(1000);
  const log = logEvents(player.client);
  const got = [];
  player.client.onMessage("Count", ({ N }) => got.push(N));
  await player.order("count", 3);
  await net.run(500);
  assert.deepEqual(log.toSorted(), ["spawn ", "spawn ", "spawn player"]);
  assert.deepEqual(got, [1, 2, 3]);
});

import assert from "node:assert/strict";
import { test } from "node:test";
import { Network, seeded } from "./network.js";

const upTo = (n) => Array.from({ length: n }, (_, i) => i + 1);

/** Has both sides send a number in every tick or frame, and returns a function that checks that each has arrived once. */
async function countBothWays(net, player, total) {
  const got = [];
  let sent = 0;
  player.client.onMessage("Count", ({ N }) => got.push(N));
  await player.order("count", total);
  player.beforeFrame = () => sent < total && player.client.send("Count", { N: ++sent });
  return async () => {
    while (sent < total) await net.run(500);
    await net.run(1000);
    assert.deepEqual((await player.report()).Counts, upTo(total));
    assert.deepEqual(got, upTo(total));
  };
}

for (const [name, notices, outage, connections] of [
  ["both sides notice", {}, 3000, [false, true]],
  ["only the client notices", { server: false }, 0, []],
  ["only the server notices", { client: false }, 0, [false, true]],
  ["neither notices", { client: false, server: false }, 12_000, [false, true]],
]) {
  test(`each message is delivered once through a break that ${name}`, async (t) => {
    const net = new Network(t);
    const player = await net.play();
    const changes = [];
    player.client.on("connection", (connected) => changes.push(connected));
    player.client.write(player.me, { Keys: { Move: { X: 1 } } });
    const check = await countBothWays(net, player, 1000);
    await net.run(1000);
    player.socket.break(notices);
    net.offline = true;
    const asked = player.client.request("Sum", { A: 1, B: 2 }, 60_000);
    player.client.write(player.me, { Badge: { Text: "back" } });
    await net.run(outage);
    net.offline = false;
    assert.equal(await net.finish(asked), 3);
    await check();

    const before = await player.report();
    const { corrections } = player.client.stats;
    await net.run(2000);
    assert.deepEqual(changes, [false, true]);
    assert.deepEqual([before.Connections, before.Badge.Text, before.Players], [connections, "back", 1]);
    assert.equal(player.client.mine("Body"), player.me);
    assert.deepEqual([(await player.report()).LateInputs, player.client.stats.corrections], [before.LateInputs, corrections]);
    assert.deepEqual(player.errors, []);
  });
}

for (const seed of upTo(3)) {
  test(`each message is delivered once through breaks at random, also while resuming, with seed ${seed}`, async (t) => {
    const net = new Network(t, { seed });
    const player = await net.play();
    const random = seeded(seed);
    const check = await countBothWays(net, player, 1500);
    for (let i = 0; i < 30; i++) {
      await net.run(1500 * random());
      player.socket.break({ server: random() < 0.5 });
    }
    await net.run(2000);
    await check();
  });
}

for (const [name, outage, message] of [
  ["after the server's grace", 20_000, /the session has ended; join again/],
  ["that never ends", 40_000, /could not be resumed within 30 s/],
]) {
  test(`a session is lost in an outage ${name}`, async (t) => {
    const net = new Network(t);
    const player = await net.play();
    const closed = [];
    player.client.on("close", (error) => closed.push(error));
    player.socket.break();
    net.offline = true;
    const asked = assert.rejects(player.client.request("Sum", {}, 60_000), { code: "lost", message });
    await net.run(outage);
    net.offline = false;
    await net.finish(asked);
    assert.deepEqual(closed, [player.client.error]);
    assert.throws(() => player.client.send("Count", {}), { code: "lost" });
  });
}

test("each end of a session has its cause", async (t) => {
  const net = new Network(t);
  await assert.rejects(net.join({ token: "no" }), { code: "refused", message: /members only/ });
  const [kicked, leaver, witness] = [await net.play(), await net.play(), await net.play()];
  await assert.rejects(kicked.order("kick"), { code: "ended", message: "no cheating" });
  leaver.client.close();
  assert.equal(leaver.client.error.code, "closed");
  await net.run(300);
  assert.equal((await witness.report()).Players, 1, "one who leaves is not waited for");
  net.offline = true;
  await assert.rejects(net.join(), { code: "unreachable", message: /check that the server runs/ });
});

test("a player returns by its key, to its entity and what it had written", async (t) => {
  const net = new Network(t);
  const first = await net.play({ token: "ann" });
  first.client.write(first.me, { Badge: { Text: "Ann" }, Keys: { Move: { X: 1 } } });
  await net.run(500);
  const second = await net.play({ token: "ann" });
  assert.match(first.client.error.message, /joined again/);
  assert.deepEqual([second.client.peer, second.me.id, second.me.components.Badge.Text], [first.client.peer, first.me.id, "Ann"]);

  second.socket.break();
  second.client.close();
  await net.run(3000);
  const third = await net.play({ token: "ann" });
  const { X } = third.me.components.Body.Pos;
  third.client.write(third.me, { Keys: { Move: { X: -1 } } });
  await net.run(1000);
  assert.equal(third.me.id, first.me.id);
  assert.ok(third.client.confirmed(third.me, "Body").Pos.X < X - 3);
});

test("what a refused input took with it is sent again, also if the refusal is lost in a break", async (t) => {
  const net = new Network(t, { jitter: 0 });
  const player = await net.play();
  player.client.write(player.me, { Keys: { Move: { X: 1 } }, Badge: { Items: { ["x".repeat(40)]: 1 } } });
  await net.run(130);
  player.socket.break();
  await net.run(3000);
  assert.equal(player.errors.length, 1);
  assert.ok(player.client.confirmed(player.me, "Body").Pos.X > 5);
});

test("what waits for a broken connection is bounded", async (t) => {
  const net = new Network(t);
  const player = await net.play();
  player.socket.break();
  const flood = () => upTo(100).map(() => player.client.send("Note", { Text: "x".repeat(60_000) }));
  assert.throws(flood, { code: "backlog" });
});

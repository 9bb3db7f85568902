// How a game feels at a round trip of 150 ms, with ±30 ms of jitter on each frame in each direction.

import assert from "node:assert/strict";
import { test } from "node:test";
import { Network, seeded } from "./network.js";

/** Calls `onStep` with how far an entity has moved along X in each of a player's frames. */
function watchSteps(player, entity, onStep) {
  let last = entity.components.Body.Pos.X;
  player.afterFrame = () => {
    onStep(entity.components.Body.Pos.X - last);
    last = entity.components.Body.Pos.X;
  };
}

function other(player) {
  return player.client.having("Body").find((entity) => entity !== player.me);
}

for (const [seed, fps] of [30, 60, 144].entries()) {
  test(`inputs come in time and running needs no correction, at ${fps} frames a second`, async (t) => {
    const net = new Network(t, { seed });
    const player = await net.join({ fps });
    const random = seeded(seed);
    let jumps = 0;
    let leads = 0;
    let frames = 0;
    player.beforeFrame = () => {
      const me = player.client.mine("Keys");
      if (!me) return;
      if (random() < 5 / fps) player.client.write(me, { Keys: { Move: { X: 2 * random() - 1, Y: 2 * random() - 1 } } });
      if (frames++ % fps === 0) {
        player.client.write(me, { Keys: { Jump: true } });
        jumps++;
      }
    };
    player.afterFrame = () => {
      const me = player.client.mine("Keys");
      if (me && player.beforeFrame) leads += player.client.tick - player.client.confirmed(me, "Body").LastTick;
    };
    await net.run(60_000);
    player.beforeFrame = undefined;
    await net.run(500);

    const { Inputs, LateInputs } = await player.report();
    const { corrections, delay } = player.client.stats;
    t.diagnostic(`${LateInputs} of ${Inputs} inputs late, ${corrections} corrections, ${(leads / frames).toFixed(1)} ticks predicted`);
    assert.ok(Inputs > 3500);
    assert.ok(LateInputs / Inputs <= 0.005);
    assert.equal(corrections, 0);
    assert.ok(leads / frames < 17, "the lead is no longer than it must be");
    assert.ok(delay < 150);
    assert.equal(player.client.confirmed(player.client.mine("Body"), "Body").Jumps, jumps);
  });

  test(`a key shows in the frame that reads it, at ${fps} frames a second`, async (t) => {
    const net = new Network(t, { seed });
    const player = await net.play({ fps });
    const random = seeded(seed);
    const steps = [];
    watchSteps(player, player.me, (step) => steps.push(step));
    for (let press = 0; press < 40; press++) {
      const first = steps.length;
      player.client.write(player.me, { Keys: { Move: { X: 1 } } });
      await net.run(60 + 50 * random());
      assert.ok(steps[first] > 0.001, `press ${press} moved it by ${steps[first]}`);
      player.client.write(player.me, { Keys: { Move: { X: 0 } } });
      await net.run(100 + 50 * random());
    }
    assert.ok(Math.min(...steps) > -1e-5, "nor does letting go move it back");
  });

  test(`a walker never steps back, on its screen or another's, at ${fps} frames a second`, async (t) => {
    const net = new Network(t, { seed });
    const walker = await net.play({ fps });
    const watcher = await net.play({ fps });
    walker.client.write(walker.me, { Keys: { Move: { X: 1 } } });
    await net.run(1000);
    const own = [];
    const seen = [];
    let delays = 0;
    watchSteps(walker, walker.me, (step) => own.push((step * fps) / 5));
    watchSteps(watcher, other(watcher), (step) => {
      seen.push((step * fps) / 5);
      delays += watcher.client.stats.delay;
    });
    await net.run(30_000);
    const range = (steps) => `${Math.min(...steps).toFixed(2)} to ${Math.max(...steps).toFixed(2)}`;
    t.diagnostic(`steps ÷ the ideal: own ${range(own)}, another's ${range(seen)}, shown ${(delays / seen.length).toFixed(0)} ms behind`);
    assert.ok(Math.min(...own) > 0.9 && Math.max(...own) < 1.1);
    assert.ok(Math.min(...seen) >= 0 && Math.max(...seen) < 1.3);
    assert.ok(seen.filter((step) => step < 0.7).length < seen.length / 200, "it seldom waits");
  });
}

test("the delay and the lead follow the network", async (t) => {
  const net = new Network(t, { roundTrip: 40, jitter: 0 });
  const player = await net.play();
  const measure = async () => {
    await net.run(7000);
    const before = await player.report();
    let [delay, lead] = [0, 0];
    player.afterFrame = () => {
      delay = Math.max(delay, player.client.stats.delay);
      lead = player.client.tick - player.client.confirmed(player.me, "Body").LastTick;
    };
    await net.run(2000);
    assert.equal((await player.report()).LateInputs, before.LateInputs);
    return { delay, lead };
  };
  const calm = await measure();
  Object.assign(net, { roundTrip: 400, jitter: 60 });
  const rough = await measure();
  Object.assign(net, { roundTrip: 40, jitter: 0 });
  const calmAgain = await measure();
  t.diagnostic(JSON.stringify({ calm, rough, calmAgain }));
  for (const { delay, lead } of [calm, calmAgain]) assert.ok(delay < 50 && lead <= 6);
  assert.ok(rough.delay > 100 && rough.lead > 24);
});

test("a correction is replayed at once, and fades onto the screen", async (t) => {
  const net = new Network(t);
  const player = await net.play();
  player.client.write(player.me, { Keys: { Move: { X: 1 } } });
  const heights = [];
  player.afterFrame = () => heights.push(player.me.components.Body.Pos.Y);
  await player.order("push", 2);
  await net.run(1000);
  assert.equal(player.client.stats.corrections, 1);
  assert.equal(heights.at(-1), 2);
  assert.ok(heights.every((y, i) => i === 0 || (y >= heights[i - 1] && y - heights[i - 1] < 0.5)));
});

for (const [what, amount] of [
  ["teleport", 2],
  ["push", 100],
]) {
  test(`a ${what} by ${amount} is a jump on every screen`, async (t) => {
    const net = new Network(t);
    const player = await net.play();
    const watcher = await net.play();
    const heights = new Set();
    player.afterFrame = () => heights.add(player.me.components.Body.Pos.Y).add(other(watcher).components.Body.Pos.Y);
    await player.order(what, amount);
    await net.run(500);
    assert.deepEqual([...heights], [0, amount]);
    assert.equal(other(watcher).components.Body.Pos.Y, amount);
  });
}

test("the server looks back to what the player had on screen", async (t) => {
  const net = new Network(t);
  const shooter = await net.play({ fps: 144 });
  const target = await net.play();
  for (const { client, me } of [shooter, target]) client.write(me, { Keys: { Move: { X: 1 } } });
  await net.run(1000);
  const seen = [];
  const own = [];
  for (let shot = 0; shot < 30; shot++) {
    seen.push(other(shooter).components.Body.Pos.X);
    own.push(shooter.me.components.Body.Pos.X);
    shooter.client.write(shooter.me, { Keys: { Jump: true } });
    await net.run(106);
  }
  const { SeenX, OwnX } = await shooter.report();
  const worst = (a, b) => Math.max(...a.map((x, i) => Math.abs(x - b[i])));
  assert.ok(worst(seen, SeenX) < 0.02, `off by ${worst(seen, SeenX)}, where a tick is 0.083`);
  assert.ok(worst(own, OwnX) < 0.02, `off by ${worst(own, OwnX)}`);
});

test("presses and sums count once each, also through a stall of the connection", async (t) => {
  const net = new Network(t);
  const player = await net.play({ fps: 144 });
  let frames = 0;
  player.beforeFrame = () => player.client.write(player.me, { Keys: { Turn: 0.01, Jump: ++frames % 10 === 0 } });
  await net.run(1000);
  player.socket.stalledUntil = net.now + 600;
  await net.run(2000);
  player.beforeFrame = undefined;
  await net.run(2000);
  const { Jumps, Turned } = player.client.confirmed(player.me, "Body");
  assert.equal(Jumps, Math.floor(frames / 10));
  assert.ok(Math.abs(Turned - frames / 100) <= 1 / 16, `${Turned} after ${frames} frames`);
  assert.equal(player.me.components.Body.Turned, Turned);
});

for (const [name, disturb] of Object.entries({
  "a stall of the connection": (net, player) => Object.assign(player.socket, { stalledUntil: net.now + 3000 }),
  "a stall of the server": (_net, player) => player.order("stall", 3000),
  "a hidden tab": async (net, player) => {
    player.hidden = true;
    await net.run(20_000);
    player.hidden = false;
  },
  "slow motion": (_net, player) => player.order("speed", 0.25),
  "a pause": async (net, player) => {
    await player.order("pause");
    await net.run(1000);
    const { tick } = player.client;
    await net.run(1000);
    assert.deepEqual([player.client.speed, player.client.tick], [0, tick]);
    assert.equal(player.me.components.Body.Pos.X, player.client.confirmed(player.me, "Body").Pos.X);
    await player.order("resume");
  },
})) {
  test(`a walk is steady again soon after ${name}`, async (t) => {
    const net = new Network(t);
    const player = await net.play();
    player.client.write(player.me, { Keys: { Move: { X: 1 } } });
    await net.run(500);
    await disturb(net, player);
    await net.run(Math.max(player.socket.stalledUntil - net.now, 0) + 3000);
    const before = { ...(await player.report()), ...player.client.stats };
    const steps = [];
    watchSteps(player, player.me, (step) => steps.push((step * 60) / 5 / player.client.speed));
    await net.run(3000);
    assert.equal((await player.report()).LateInputs, before.LateInputs);
    assert.equal(player.client.stats.corrections, before.corrections);
    assert.ok(Math.min(...steps) > 0.8 && Math.max(...steps) < 1.1, `${Math.min(...steps)} to ${Math.max(...steps)}`);
    assert.ok(player.client.tick - player.client.confirmed(player.me, "Body").LastTick < 20);
    assert.ok(player.client.stats.delay < 250);
    assert.deepEqual(before.Connections, []);
  });
}

test("a player who joins in slow motion has the right clock", async (t) => {
  const net = new Network(t);
  const first = await net.play();
  await first.order("speed", 0.25);
  await net.run(5000);
  const late = await net.play();
  late.client.write(late.me, { Keys: { Move: { X: 1 } } });
  await net.run(2000);
  assert.equal((await late.report()).LateInputs, 0);
  assert.equal(late.client.stats.corrections, 0);
  assert.ok(Math.abs(late.client.tick - first.client.tick) <= 1);
});

// Runs clients against the Go server on virtual time, over a simulated network.

import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { connect } from "../dist/index.js";

/** The milliseconds of one step, and so the precision of all times. */
const STEP = 2;

export function startServer(t, ...args) {
  const server = spawn(fileURLToPath(new URL("bin/server", import.meta.url)), args, { stdio: ["pipe", "pipe", "inherit"] });
  t.after(() => server.stdin.end());
  const lines = createInterface({ input: server.stdout })[Symbol.asyncIterator]();
  return { write: (line) => server.stdin.write(`${line}\n`), read: async () => (await lines.next()).value };
}

/** Returns a generator of numbers in [0, 1). */
export function seeded(seed) {
  let state = seed * 7919 + 1;
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
}

/** The server's `move`, as a step function. */
export function move({ Body, Keys }, tick) {
  Body.Pos.X += Keys.Move.X * 5 * tick.seconds;
  Body.Pos.Y += Keys.Move.Y * 5 * tick.seconds;
  Body.Turned += Keys.Turn;
  Body.LastTick = tick.number;
  if (Keys.Jump) Body.Jumps++;
}

export class Network {
  now = 1000;
  /** While set, new connections fail. */
  offline = false;
  #server;
  #timers;
  #random;
  #sockets = [];
  #players = [];

  /** Each frame takes half the round trip, and up to `jitter` more or less. As on TCP, none overtakes another. */
  constructor(t, { roundTrip = 150, jitter = 30, seed = 1 } = {}) {
    this.roundTrip = roundTrip;
    this.jitter = jitter;
    this.#random = seeded(seed);
    this.#server = startServer(t);
    this.#timers = t.mock.timers;
    this.#timers.enable({ apis: ["setTimeout"] });
    performance.now = () => this.now;
    t.after(() => delete performance.now);
  }

  /** Joins a player, whose client is updated in every frame. Set its `beforeFrame` and `afterFrame` to play and to watch. */
  async join({ token = "", fps = 60, predicts = true } = {}) {
    const player = { fps, frameAt: this.now, hidden: false, errors: [] };
    const open = () => {
      player.socket = new SimulatedSocket(this.#sockets.length, () => this.#arrivalTime(), this.offline);
      this.#sockets.push(player.socket);
      return player.socket;
    };
    const WebSocket = new Proxy(SimulatedSocket, { construct: open });
    const client = await this.finish(connect("ws://simulated", { token, WebSocket }));
    if (predicts) client.predict(["Body", "Keys"], move);
    client.on("error", (error) => player.errors.push(error.message));
    player.client = client;
    player.order = (What, Amount = 0) => this.finish(client.request("Order", { What, Amount }));
    player.report = () => this.finish(client.request("Report", {}, 60_000));
    this.#players.push(player);
    return player;
  }

  /** Joins a player, and waits until it has its entity and its clocks have settled. */
  async play(options) {
    const player = await this.join(options);
    await this.run(2000);
    player.me = player.client.mine("Body", "Keys");
    return player;
  }

  async run(milliseconds) {
    for (const end = this.now + milliseconds; this.now < end; ) await this.#step();
  }

  /** Runs until a promise has settled. */
  async finish(promise) {
    let settled = false;
    const note = () => {
      settled = true;
    };
    promise.then(note, note);
    for (const end = this.now + 120_000; !settled; await this.#step()) {
      if (this.now > end) throw new Error("a promise has not settled in two minutes");
    }
    return promise;
  }

  #arrivalTime() {
    return this.now + this.roundTrip / 2 + this.jitter * (2 * this.#random() - 1);
  }

  async #step() {
    const packets = this.#sockets.flatMap((socket) => socket.takeArrivedAtServer(this.now));
    this.#server.write(JSON.stringify({ packets, milliseconds: STEP }));
    const sent = JSON.parse(await this.#server.read());
    this.now += STEP;
    this.#timers.tick(STEP);
    for (const packet of sent) this.#sockets[packet.conn].sendToClient(packet);
    for (const socket of this.#sockets) socket.deliverToClient(this.now);
    for (const player of this.#players) {
      if (player.frameAt > this.now) continue;
      const frameTime = player.frameAt;
      player.frameAt += 1000 / player.fps;
      if (player.hidden) continue;
      player.beforeFrame?.();
      player.client.update(frameTime);
      player.afterFrame?.();
    }
  }
}

class SimulatedSocket {
  /** Until this time nothing gets through, and then all that has waited does. */
  stalledUntil = 0;
  #conn;
  #arrivalTime;
  #up = [];
  #down = [];

  constructor(conn, arrivalTime, fails) {
    this.#conn = conn;
    this.#arrivalTime = arrivalTime;
    this.#down.push({ at: arrivalTime(), packet: fails ? { closed: true } : { opened: true } });
    this.isOpen = false;
  }

  send(frame) {
    if (!this.isOpen) throw new Error("the socket is not open");
    this.#up.push({ at: this.#arrivalTime(), packet: { conn: this.#conn, frame: Buffer.from(frame).toString("base64") } });
  }

  close() {
    if (this.isOpen) this.#up.push({ at: this.#arrivalTime(), packet: { conn: this.#conn, closed: true } });
    this.isOpen = false;
  }

  /** Loses all that is on its way. Each side that `notices` hears of the end at once, and the other nothing more. */
  break({ client = true, server = true } = {}) {
    this.#up = server ? [{ at: 0, packet: { conn: this.#conn, closed: true } }] : [];
    this.#down = client ? [{ at: 0, packet: { closed: true } }] : [];
    this.#arrivalTime = () => Infinity;
  }

  sendToClient(packet) {
    this.#down.push({ at: this.#arrivalTime(), packet });
  }

  takeArrivedAtServer(now) {
    return this.#takeArrived(this.#up, now);
  }

  deliverToClient(now) {
    for (const packet of this.#takeArrived(this.#down, now)) {
      if (packet.opened) {
        this.isOpen = true;
        this.onopen?.();
      } else if (packet.closed) {
        this.onclose?.();
      } else {
        this.onmessage?.({ data: new Uint8Array(Buffer.from(packet.frame, "base64")).buffer });
      }
    }
  }

  #takeArrived(queue, now) {
    const arrived = [];
    while (now >= this.stalledUntil && queue[0]?.at <= now) arrived.push(queue.shift().packet);
    return arrived;
  }
}

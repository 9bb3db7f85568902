import type { Row } from "./component.js";
import { Lead } from "./lead.js";
import { Pace } from "./pace.js";
import { Playout } from "./playout.js";
import type { Step } from "./prediction.js";
import type { EntityWrite, PaceChange, Schema, TickEvent } from "./protocol.js";
import type { Frame } from "./replica.js";
import type { Session } from "./session.js";
import { type Dictionary, newDictionary } from "./values.js";
import type { World } from "./world.js";

/** How many milliseconds' worth of ticks one frame may run. After a longer stall, ticks are left out. */
const MAX_CATCH_UP = 250;

/** Which predicted values a frame shows. */
type Progress = Pick<Frame, "predictedShare" | "startsTick">;
const AT_NEWEST: Progress = { predictedShare: 1, startsTick: false };

/** Keeps a client's time. It runs the ticks that are due, which sends the player's inputs and predicts with them, and says which moments to show. */
export class Ticker {
  readonly pace: Pace;
  readonly steps: Step[] = [];
  /** The last tick that has run. */
  tick = 0;
  /** The moment at which the last frame has shown interpolated components. */
  renderTick = 0;
  corrections = 0;

  readonly #schema: Schema;
  readonly #session: Session;
  readonly #world: World;
  #lead = new Lead();
  /** Undefined until the server has sent a tick. */
  #playout: Playout | undefined;
  /** The moment at which the last frame has shown predicted components. */
  #predictedTick = 0;
  #lastFrameAt: number | undefined;

  constructor(schema: Schema, session: Session, world: World) {
    this.pace = new Pace(schema.tickRate);
    this.#schema = schema;
    this.#session = session;
    this.#world = world;
  }

  /** Tells the clocks of an update. Call it before the world commits that. */
  noteTick(event: TickEvent, now: number): void {
    if (event.tick > this.#world.newestTick) this.#noteTime(this.pace.timeOf(event.tick), now);
    if (event.input !== undefined && event.early !== undefined) {
      this.#lead.noteArrival(event.input, this.pace.timeOf(event.input) - event.early * this.pace.tickLength, now);
    }
  }

  #noteTime(time: number, now: number): void {
    if (this.#playout) this.#playout.noteUpdate(time, now);
    else this.#playout = new Playout(time, now);
    this.#lead.noteUpdate(time, now, this.#session.roundTrip);
  }

  /** Takes news of pauses and slow motion. If that is about ticks which have come already, the clocks had wrong times, and start over. */
  changePace(changes: PaceChange[], now: number): void {
    const before = this.pace.timeOf(this.#world.newestTick);
    this.pace.changes = changes;
    const after = this.pace.timeOf(this.#world.newestTick);
    if (!this.#playout || Math.abs(after - before) <= this.pace.tickLength) return;
    this.#playout = undefined;
    this.#lead = new Lead();
    this.#noteTime(after, now);
  }

  /** Moves on to a frame. Without `runsTicks` no input is sent, as if the player were away. */
  advance(now: number, runsTicks: boolean): Frame {
    const at = Math.max(now, this.#lastFrameAt ?? now);
    const seconds = (at - (this.#lastFrameAt ?? at)) / 1000;
    this.#lastFrameAt = at;
    if (!this.#playout) return { seconds, renderTick: 0, ...AT_NEWEST };

    this.#reconcile();
    const progress = runsTicks ? this.#advancePrediction(at) : AT_NEWEST;
    const slack = 1e-6; // so that rounding does not keep it just short of the newest tick
    const renderTick = Math.min(this.pace.tickAt(this.#playout.advance(at)) + slack, this.#world.newestTick);
    this.renderTick = Math.max(this.renderTick, renderTick);
    return { seconds, renderTick: this.renderTick, ...progress };
  }

  #reconcile(): void {
    if (this.steps.length === 0) return;
    let wasWrong = false;
    for (const replica of this.#world.owned) {
      if (replica.reconcile(this.#world.newestTick, this.steps, this.pace)) wasWrong = true;
    }
    if (wasWrong) this.corrections++;
  }

  /** Runs the ticks that are due, and says which of their values to show. */
  #advancePrediction(now: number): Progress {
    const clock = this.pace.tickAt(this.#lead.advance(now));
    const lastTick = this.tick;
    // A key must show in this frame. So its tick runs up to one early, and the screen sets out for that from where it is.
    const hasKey = this.#hasKeyChanged();
    const runsEarly = hasKey && lastTick === Math.floor(clock);
    this.#runTicks(Math.floor(clock) + (runsEarly ? 1 : 0), now);

    // A frame shows the moment one tick before the clock's, which the last tick has reached.
    const before = this.#predictedTick;
    this.#predictedTick = Math.max(Math.min(clock - 1, this.tick), before);
    const startsTick = this.tick > lastTick && !hasKey;
    const start = startsTick ? this.tick - 1 : before;
    return this.tick > start ? { predictedShare: (this.#predictedTick - start) / (this.tick - start), startsTick } : AT_NEWEST;
  }

  #runTicks(wanted: number, now: number): void {
    const newestTick = this.#world.newestTick;
    const due = Math.min(wanted, newestTick + (this.#schema.maxLead ?? 0));
    const isFarBehind = this.tick < newestTick || (due - this.tick) * this.pace.tickLength > MAX_CATCH_UP;
    if (isFarBehind) this.tick = Math.max(this.tick, due - 1);
    while (this.tick < due) {
      this.tick++;
      this.#runTick(now, this.tick === due);
    }
  }

  #hasKeyChanged(): boolean {
    return [...this.#world.owned].some((replica) => [...replica.written.values()].some((written) => written.keyChanged));
  }

  /** Sends what the player has written, and predicts with it. Presses and sums go to a frame's last tick, which is the surest to be in time. */
  #runTick(now: number, isLast: boolean): void {
    const writes: EntityWrite[] = [];
    const taken = [...this.#world.owned].map((replica) => {
      const rows = new Map<string, Row>();
      const set = newDictionary<Dictionary>();
      for (const [name, written] of replica.written) {
        if (this.pace.speedAt(this.tick) === 0) written.dropEvents();
        const { row, changed } = written.takeTick(isLast);
        rows.set(name, row);
        if (Object.keys(changed).length > 0) set[name] = changed;
      }
      if (Object.keys(set).length > 0) writes.push({ id: replica.entity.id, set });
      return { replica, rows };
    });
    if (taken.some(({ rows }) => rows.size > 0)) this.#sendInput(writes, now);
    for (const { replica, rows } of taken) replica.prediction?.advance(this.tick, rows);
  }

  #sendInput(writes: EntityWrite[], now: number): void {
    const { lagCompensated } = this.#schema;
    this.#session.send({
      type: "input",
      tick: this.tick,
      writes: writes.length > 0 ? writes : undefined,
      seen: lagCompensated ? this.renderTick : undefined,
      predicted: lagCompensated && this.steps.length > 0 ? this.#predictedTick : undefined,
    });
    this.#lead.noteSent(this.tick, now);
  }
}

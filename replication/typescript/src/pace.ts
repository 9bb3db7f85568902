import type { PaceChange } from "./protocol.js";

/**
 * Converts between ticks and the server's time in milliseconds, through pauses and slow motion.
 * In slow motion each tick takes longer. In a pause ticks go on at the full rate, but the game does not run.
 */
export class Pace {
  /** The length of a tick at full speed, in milliseconds. */
  readonly tickLength: number;
  /** The recent and the coming changes, by ascending tick. */
  changes: PaceChange[] = [];

  constructor(tickRate: number) {
    this.tickLength = 1000 / tickRate;
  }

  /** Returns a tick's share of the full speed, which is 0 if it is paused. */
  speedAt(tick: number): number {
    return this.#changeBefore(tick).speed;
  }

  /** Returns when a tick ends. */
  timeOf(tick: number): number {
    const change = this.#changeBefore(tick);
    return this.tickLength * (change.time + (tick - change.tick) / (change.speed || 1));
  }

  /** The inverse of `timeOf`. */
  tickAt(time: number): number {
    const ticks = time / this.tickLength;
    const change = this.changes.findLast((c) => c.time < ticks) ?? this.#beforeAll();
    return change.tick + (ticks - change.time) * (change.speed || 1);
  }

  /** Returns what the game calls a tick: it counts only those that were not paused. */
  numberOf(tick: number): number {
    const change = this.#changeBefore(tick);
    return change.speed === 0 ? change.number : change.number + tick - change.tick;
  }

  #changeBefore(tick: number): PaceChange {
    return this.changes.findLast((c) => c.tick < tick) ?? this.#beforeAll();
  }

  #beforeAll(): PaceChange {
    return { ...(this.changes[0] ?? { tick: 0, time: 0, number: 0 }), speed: 1 };
  }
}

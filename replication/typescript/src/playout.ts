import { RecentHigh } from "./recent-high.js";

// Times are in milliseconds.

/** It aims to close a gap in this time. If it is further behind than this, it jumps. */
const SETTLE_TIME = 500;
/** The shares by which it may run slower or faster to do so. */
const MAX_SLOWDOWN = 0.1;
const MAX_SPEEDUP = 0.5;
const MARGIN = 4;

/** A clock that runs just far enough behind the server's updates that it seldom has to wait for one. It gives the server's time to show. */
export class Playout {
  /** A sample is how far behind this client's own time the clock had to be, for an update not to be missed. */
  readonly #neededLag = new RecentHigh();
  #newest: number;
  #shown: number;
  #lastNow: number;

  /** Starts at the server's time of the first update. */
  constructor(time: number, now: number) {
    this.#newest = time;
    this.#shown = time;
    this.#lastNow = now;
  }

  noteUpdate(time: number, now: number): void {
    this.#neededLag.add(now, now - this.#newest);
    this.#newest = time;
  }

  /** Returns the time to show, which never goes back, nor beyond the newest update's. */
  advance(now: number): number {
    const elapsed = Math.max(now - this.#lastNow, 0);
    this.#lastNow += elapsed;
    const gap = now - this.#neededLag.value - MARGIN - (this.#shown + elapsed);
    const stretch = Math.min(Math.max(gap / SETTLE_TIME, -MAX_SLOWDOWN), MAX_SPEEDUP);
    const extra = gap > SETTLE_TIME ? gap : stretch * Math.min(elapsed, SETTLE_TIME);
    this.#shown = Math.min(this.#shown + elapsed + extra, this.#newest);
    return this.#shown;
  }
}

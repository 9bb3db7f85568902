// Times are in milliseconds.
const PERIOD = 250;
const PERIODS = 20;
/** How many periods it takes to know the network as it is at present. */
const ENOUGH_PERIODS = 3;
/** If that many lie this far below the earlier ones, the network has changed. */
const CLEAR_DROP = 100;

/**
 * The high end of the delays of the last five seconds. It keeps the highest of each quarter of a second, and
 * gives the second highest of those, so that one stall of the connection, which delays a run of frames, moves no clock.
 */
export class RecentHigh {
  /** -Infinity until there is a sample. */
  value = -Infinity;
  #highs: number[] = [];
  #periodEnd = -Infinity;

  /** Whether there are samples enough to go by. */
  get settled(): boolean {
    return this.#highs.length > ENOUGH_PERIODS;
  }

  add(now: number, sample: number): void {
    if (now >= this.#periodEnd) this.#beginPeriod(now);
    const last = this.#highs.length - 1;
    this.#highs[last] = Math.max(this.#highs[last], sample);
    const descending = this.#highs.toSorted((a, b) => b - a);
    this.value = descending[this.settled ? 1 : 0];
  }

  #beginPeriod(now: number): void {
    const latest = this.#highs.slice(-ENOUGH_PERIODS);
    const hasDropped = Math.max(...latest) < this.value - CLEAR_DROP;
    this.#highs = hasDropped ? latest : this.#highs.slice(1 - PERIODS);
    this.#highs.push(-Infinity);
    this.#periodEnd = now + PERIOD;
  }
}

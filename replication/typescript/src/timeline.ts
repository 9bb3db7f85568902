import type { Rows } from "./component.js";

/** How many samples are kept while the game shows none. */
const MAX_SAMPLES = 256;

export interface Sample {
  readonly tick: number;
  readonly rows: Rows;
  /** The move to this sample is a jump. */
  readonly teleported: boolean;
}

/** One entity's recent samples, by ascending tick. */
export class Timeline {
  readonly #samples: Sample[];

  constructor(first: Sample) {
    this.#samples = [first];
  }

  get newest(): Sample {
    return this.#samples[this.#samples.length - 1];
  }

  /** Adds a sample. The entity is known to have been unchanged until an earlier tick, and starts to move only then. */
  add(sample: Sample, unchangedUntil: number): void {
    const last = this.newest;
    if (sample.tick <= last.tick) {
      this.#samples[this.#samples.length - 1] = { ...sample, tick: last.tick, teleported: sample.teleported || last.teleported };
      return;
    }
    if (last.tick < unchangedUntil && unchangedUntil < sample.tick) {
      this.#samples.push({ tick: unchangedUntil, rows: last.rows, teleported: false });
    }
    this.#samples.push(sample);
    this.#samples.splice(0, this.#samples.length - MAX_SAMPLES);
  }

  /** Returns the samples around a tick, and how far between them that is. It forgets the earlier ones. */
  around(tick: number): { from: Sample; to: Sample; share: number } {
    const samples = this.#samples;
    while (samples.length > 1 && samples[1].tick <= tick) samples.shift();
    const [from, to] = samples;
    if (!to || to.teleported || tick <= from.tick) return { from, to: from, share: 0 };
    return { from, to, share: (tick - from.tick) / (to.tick - from.tick) };
  }
}

import type { ComponentType, Field, Row, Rows } from "./component.js";
import type { Tick } from "./game.js";
import type { Pace } from "./pace.js";
import type { Replica } from "./replica.js";
import { type Dictionary, equal, newDictionary } from "./values.js";
import { withoutEvents } from "./written.js";

/** A game's step function, and the components that an entity must have for it to run. */
export interface Step {
  readonly components: readonly string[];
  run(components: Dictionary, tick: Tick): void;
}

/** A tick that has been predicted: what the player wrote for it, and the state at its end. */
interface PredictedTick {
  readonly tick: number;
  readonly written: Rows;
  state: Rows;
}

/** Runs one of the player's entities ahead of the server, and again from the server's values when those differ. */
export class Prediction {
  /** The predicted components at the end of the last tick that has run. */
  state: Rows = new Map();
  /** The same at that tick's start. */
  previous: Rows = new Map();

  readonly #replica: Replica;
  readonly #steps: readonly Step[];
  readonly #pace: Pace;
  /** The server's newest rows of all components, and their tick. */
  #confirmed: Rows = new Map();
  #confirmedTick = -1;
  /** Every tick after that one. */
  #history: PredictedTick[] = [];
  /** What the server repeats for a tick that gets no input. */
  #held: Rows;

  constructor(replica: Replica, steps: readonly Step[], pace: Pace, written: Rows) {
    this.#replica = replica;
    this.#steps = steps;
    this.#pace = pace;
    this.#held = written;
  }

  /** Runs a tick with what the player has written for it, after any that the client has left out. */
  advance(tick: number, written: Rows): void {
    for (let next = this.#confirmedTick + this.#history.length + 1; next <= tick; next++) {
      const isLive = next === tick;
      const rows = isLive ? written : this.#withoutEvents(this.#held);
      const predicted = { tick: next, written: rows, state: this.state };
      this.#history.push(predicted); // first, since a step may throw
      this.#run(predicted, !isLive);
    }
    this.#held = written;
  }

  /** Takes the server's rows of a tick, and reports whether the prediction of that tick was wrong. */
  confirm(tick: number, rows: Rows): boolean {
    if (tick === this.#confirmedTick && rows === this.#confirmed) return false;
    const predicted = this.#history.find((p) => p.tick === tick)?.state;
    const actual = this.#predictedIn(rows);
    this.#history = this.#history.filter((p) => p.tick > tick);
    this.#confirmed = rows;
    this.#confirmedTick = tick;
    if (predicted && this.#match(predicted, actual, (_type, _field, a, b) => equal(a, b))) return false;

    // It replays after the least difference too. JavaScript rounds otherwise than Go, and that must not add up.
    this.state = actual;
    this.previous = actual;
    for (const later of this.#history) this.#run(later, true);
    return predicted !== undefined && !this.#match(predicted, actual, isNear);
  }

  /** Picks the components that the game has declared as predicted, and for which it has given a step. */
  #predictedIn(rows: Rows): Rows {
    const predicted = new Map<string, Row>();
    for (const [name, row] of rows) {
      const hasStep = this.#steps.some((step) => step.components.includes(name) && step.components.every((c) => rows.has(c)));
      if (hasStep && this.#replica.typeOf(name).schema.predicted) predicted.set(name, row);
    }
    return predicted;
  }

  #withoutEvents(written: Rows): Rows {
    return new Map([...written].map(([name, row]) => [name, withoutEvents(this.#replica.typeOf(name), row)]));
  }

  /** Moves the state on by a tick, and records the result. */
  #run(predicted: PredictedTick, replay: boolean): void {
    this.previous = this.state;
    if (this.#pace.speedAt(predicted.tick) > 0) {
      const seconds = Math.fround(this.#pace.tickLength / 1000);
      const tick = { number: this.#pace.numberOf(predicted.tick), seconds, replay, entity: this.#replica.entity };
      for (const step of this.#steps) this.#runStep(step, predicted.written, tick);
    }
    predicted.state = this.state;
  }

  #runStep(step: Step, written: Rows, tick: Tick): void {
    const values = newDictionary();
    for (const name of step.components) {
      const type = this.#replica.typeOf(name);
      const row = type.isWritten ? written.get(name) : (this.state.get(name) ?? this.#confirmed.get(name));
      if (!row) return;
      values[name] = type.toValue(row);
    }
    step.run(values, tick);
    const state = new Map(this.state);
    for (const name of step.components) {
      const before = state.get(name);
      if (before) state.set(name, toRow(this.#replica.typeOf(name), values[name], before));
    }
    this.state = state;
  }

  #match(a: Rows, b: Rows, same: typeof isNear): boolean {
    if (a.size !== b.size) return false;
    return [...a].every(([name, row]) => {
      const type = this.#replica.typeOf(name);
      const other = b.get(name);
      return other && type.fields.every((field, i) => same(type, field, row[i], other[i]));
    });
  }
}

/** Returns a step's result as Go would store it. */
function toRow(type: ComponentType, value: unknown, before: Row): Row {
  const row: unknown[] = type.fields.map(() => undefined);
  for (const [i, element] of type.fieldsIn(value)) {
    if (Number.isNaN(element) && !Number.isNaN(before[i])) throw new TypeError(`a step has made ${type.nameOf(type.fields[i])} NaN`);
    row[i] = type.fields[i].schema.type === "float32" ? Math.fround(Number(element)) : element;
  }
  return row;
}

/** Reports whether a predicted field is within its tolerance of the server's. */
function isNear(type: ComponentType, field: Field, predicted: unknown, actual: unknown): boolean {
  if (equal(predicted, actual)) return true;
  if (!field.math || predicted === undefined || actual === undefined) return false;
  const tolerance = type.schema.tolerance || field.schema.step || roundingTolerance(actual);
  return field.math.gap(predicted, actual).every((part) => Math.abs(part) <= tolerance);
}

/** Returns how far a float without a step may be off through rounding alone. A Go client allows as much. */
function roundingTolerance(value: unknown): number {
  const magnitude = typeof value === "number" ? Math.abs(value) : 1;
  return Math.max(Math.min(Math.max(magnitude, 1) / 2 ** 16, 1 / 64), magnitude / 2 ** 20);
}

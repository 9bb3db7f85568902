import type { ComponentType, Row } from "./component.js";
import { normalized, wrap } from "./floats.js";
import type { FieldSchema } from "./protocol.js";
import { type Dictionary, equal, isNumeric, newDictionary, zeroOf } from "./values.js";

/** Stands in `#sent` for a field whose value on the server is not known. */
const UNKNOWN = Symbol("unknown");

/**
 * An input or a client-authoritative component of one of the player's entities. It carries
 * what frames write to the ticks that send it, and each press and sum to exactly one of them.
 */
export class Written {
  /** What the game has written. Its presses and sums are those that await a tick. */
  row: Row;
  /** Whether a field of an input has gone down, up or the other way since the last tick, as it does for a key. */
  keyChanged = false;

  readonly #type: ComponentType;
  readonly #zero: Row;
  /** What the server has. */
  readonly #sent: unknown[];
  /** The indices of the fields whose value in `#sent` the server has refused. */
  readonly #refused = new Set<number>();

  constructor(type: ComponentType) {
    this.#type = type;
    this.#zero = type.fields.map((field) => zeroOf(field.schema));
    this.row = this.#zero;
    this.#sent = type.fields.map(() => UNKNOWN);
  }

  /** The row as far as the server is known to have it. */
  get rowOnServer(): Row {
    return this.#sent.map((value, i) => (value === UNKNOWN ? this.#zero[i] : value));
  }

  /** Takes what the game writes, as `checkedFields` has returned it. */
  write(fields: [number, unknown][]): void {
    const row = [...this.row];
    for (const [i, value] of fields) {
      const { pressed, summed } = this.#type.fields[i].schema;
      if (summed) row[i] = Number(row[i]) + Number(value);
      else if (!pressed || !equal(value, this.#zero[i])) row[i] = value;
      const isKey = this.#type.schema.writer === "input" && !summed && typeof value !== "object";
      if (isKey && Math.sign(Number(row[i]) || 0) !== Math.sign(Number(this.row[i]) || 0)) this.keyChanged = true;
    }
    this.row = row;
  }

  /** Takes the fields that the server has set. An input comes without any, and is then to be sent whole. */
  overrule(set: Dictionary): void {
    if (this.#type.schema.writer === "input") {
      this.#sent.fill(UNKNOWN);
      return;
    }
    this.row = this.#type.merge(this.row, set);
    for (const path of Object.keys(set)) {
      const i = this.#type.indexOf(path);
      this.#sent[i] = asSent(this.#type.fields[i].schema, this.row[i]);
    }
  }

  /** Sends all again after the server has refused a frame, but for the field that it has blamed. */
  resend(blamed: string): void {
    for (const [i, field] of this.#type.fields.entries()) {
      const name = this.#type.nameOf(field);
      if (blamed === name || blamed.startsWith(`${name}.`) || blamed.startsWith(`${name}[`)) this.#refused.add(i);
      if (!this.#refused.has(i)) this.#sent[i] = UNKNOWN;
    }
  }

  /** Returns the row of one tick as the server will have it, and the fields that must be sent for that. */
  takeTick(withEvents: boolean): { row: Row; changed: Dictionary } {
    const left = [...this.row];
    const changed = newDictionary();
    const row = this.#type.fields.map(({ path, schema }, i) => {
      if (!schema.pressed && !schema.summed) {
        const value = asSent(schema, this.row[i]);
        if (!equal(value, this.#sent[i])) {
          changed[path] = value;
          this.#sent[i] = value;
          this.#refused.delete(i);
        }
        return value;
      }
      if (!withEvents || equal(this.row[i], this.#zero[i])) return this.#zero[i];
      const value = asSent(schema, this.row[i]);
      if (!equal(value, this.#zero[i])) changed[path] = value;
      left[i] = schema.summed ? remainder(schema, Number(this.row[i]), Number(value)) : this.#zero[i];
      return value;
    });
    if (withEvents) {
      this.keyChanged = false;
      if (left.some((value, i) => value !== this.row[i])) this.row = left;
    }
    return { row, changed };
  }

  /** Drops the presses and sums that await a tick. */
  dropEvents(): void {
    this.row = withoutEvents(this.#type, this.row);
  }
}

/** Returns a row without its presses and sums. */
export function withoutEvents(type: ComponentType, row: Row): Row {
  return type.fields.map(({ schema }, i) => (schema.pressed || schema.summed ? zeroOf(schema) : row[i]));
}

function stepOf(schema: FieldSchema): number {
  return schema.type.includes("int") ? 1 : (schema.step ?? 0);
}

/** Returns a field's value as the server will have it: a number is in its range, and on one of its steps. A quaternion has a length of 1. */
export function asSent(schema: FieldSchema, value: unknown): unknown {
  if (schema.quaternion) return normalized(value);
  if (typeof value !== "number" || !isNumeric(schema)) return value;
  const { min = -Infinity, max = Infinity, origin = 0, turn } = schema;
  const step = stepOf(schema);
  let sent = value;
  if (step > 0) {
    const slack = 1e-4; // of a step, for a bound that misses one only by rounding
    const lowest = Math.ceil((min - origin) / step - slack);
    const highest = Math.floor((max - origin) / step + slack);
    sent = origin + step * Math.min(Math.max(Math.round((value - origin) / step), lowest), highest);
  }
  sent = turn ? wrap(sent, turn) : Math.min(Math.max(sent, min), max);
  return schema.type === "float32" ? Math.fround(sent) : sent;
}

/** Returns what rounding has taken off a sum, which the next tick gets. What was beyond the range is dropped. */
function remainder(schema: FieldSchema, sum: number, sent: number): number {
  return Math.abs(sum - sent) <= stepOf(schema) ? sum - sent : 0;
}

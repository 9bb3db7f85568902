// Arithmetic on the three sorts of field that blend: plain floats, angles and quaternions.

import type { FieldSchema } from "./protocol.js";
import { type Dictionary, mapDictionary } from "./values.js";

export interface FloatMath {
  /** Returns the value that lies a share of the way from one to another. */
  blend(from: unknown, to: unknown, share: number): unknown;
  /** Returns what must be added to one value to get another, with a number for each float. */
  gap(from: unknown, to: unknown): number[];
  add(value: unknown, gap: number[]): unknown;
}

/** Returns the arithmetic of a field, unless it does not blend. */
export function floatMathOf(field: FieldSchema): FloatMath | undefined {
  if (field.quaternion) return quaternionMath;
  if (field.type !== "float32" && field.type !== "float64") return undefined;
  return field.turn ? angleMath(field.turn) : linearMath;
}

/** Brings an angle into [-½, ½) of a turn. */
export function wrap(angle: number, turn: number): number {
  return angle - turn * Math.floor(angle / turn + 0.5);
}

const linearMath: FloatMath = {
  blend: (from: number, to: number, share) => (Number.isFinite(to - from) ? from + share * (to - from) : to),
  gap: (from: number, to: number) => [to - from],
  add: (value: number, gap) => value + gap[0],
};

function angleMath(turn: number): FloatMath {
  return {
    blend: (from: number, to: number, share) => wrap(from + share * wrap(to - from, turn), turn),
    gap: (from: number, to: number) => [wrap(to - from, turn)],
    add: (value: number, gap) => wrap(value + gap[0], turn),
  };
}

const quaternionMath: FloatMath = {
  blend(from, to, share) {
    const a = partsOf(from);
    const b = nearestTo(a, partsOf(to));
    const angle = Math.acos(Math.min(dot(a, b), 1));
    const isTiny = angle < 1e-4; // the sines below would be 0
    const weightOfA = isTiny ? 1 - share : Math.sin((1 - share) * angle);
    const weightOfB = isTiny ? share : Math.sin(share * angle);
    const sum = a.map((part, i) => weightOfA * part + weightOfB * b[i]);
    return withParts(from, sum);
  },
  gap(from, to) {
    const a = partsOf(from);
    return nearestTo(a, partsOf(to)).map((part, i) => part - a[i]);
  },
  add(value, gap) {
    const sum = partsOf(value).map((part, i) => part + gap[i]);
    return withParts(value, sum);
  },
};

/** Returns a quaternion at a length of 1, unless it is all zeros. */
export function normalized(quaternion: unknown): unknown {
  return withParts(quaternion, partsOf(quaternion));
}

/** Lists a quaternion's four numbers, which lie in a struct or an array. */
function partsOf(value: unknown): number[] {
  if (Array.isArray(value)) return value;
  return keysOf(value).map((key) => (value as Dictionary<number>)[key]);
}

/** Sorts a struct's keys, since a game may write them in any order. No arithmetic here depends on which part is which. */
function keysOf(struct: unknown): string[] {
  return Object.keys(struct as Dictionary).sort();
}

/** Returns a quaternion that is laid out like another, with the given parts scaled to a length of 1. */
function withParts(like: unknown, parts: number[]): unknown {
  const length = Math.hypot(...parts) || 1;
  const scaled = parts.map((part) => part / length);
  if (Array.isArray(like)) return scaled;
  const keys = keysOf(like);
  return mapDictionary(like as Dictionary, (_part, key) => scaled[keys.indexOf(key)]);
}

function dot(a: number[], b: number[]): number {
  return a.reduce((sum, part, i) => sum + part * b[i], 0);
}

/** Returns a quaternion or its negative, which is the same rotation: whichever is nearer to another. */
function nearestTo(other: number[], parts: number[]): number[] {
  return dot(other, parts) < 0 ? parts.map((part) => -part) : parts;
}

// Values as the protocol carries them. Their keys may come from a schema or from another
// player, so no object here has a prototype: "__proto__" and "constructor" are keys like any other.

import type { Type } from "./protocol.js";

export type Dictionary<T = unknown> = Record<string, T>;

export function newDictionary<T = unknown>(): Dictionary<T> {
  return Object.create(null);
}

/** Reports whether a value is a map or a struct. */
export function isDictionary(value: unknown): value is Dictionary {
  return Object.prototype.toString.call(value) === "[object Object]";
}

export function mapDictionary(from: Dictionary, convert: (value: unknown, key: string) => unknown): Dictionary {
  const to = newDictionary();
  for (const key of Object.keys(from)) to[key] = convert(from[key], key);
  return to;
}

export function clone(value: unknown): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(clone);
  return isDictionary(value) ? mapDictionary(value, clone) : structuredClone(value);
}

export function equal(a: unknown, b: unknown): boolean {
  if (a === b || Object.is(a, b)) return true;
  if (typeof a !== "object" || typeof b !== "object" || a === null || b === null) return false;
  if (a instanceof Date && b instanceof Date) return a.getTime() === b.getTime();
  const keys = Object.keys(a);
  if (keys.length !== Object.keys(b).length) return false;
  return keys.every((key) => Object.hasOwn(b, key) && equal((a as Dictionary)[key], (b as Dictionary)[key]));
}

/** Go's zero time. */
const ZERO_TIME = "0001-01-01T00:00:00Z";

/** Returns the value that Go starts a type with, but with empty collections in place of nil. */
export function zeroOf(type: Type): unknown {
  switch (type.type) {
    case "bool":
      return false;
    case "string":
      return "";
    case "time":
      return new Date(ZERO_TIME);
    case "bytes":
      return new Uint8Array(type.length ?? 0);
    case "array":
      return Array.from({ length: type.length ?? 0 }, () => zeroOf(type.of));
    case "map":
      return newDictionary();
    case "struct": {
      const value = newDictionary();
      for (const field of type.fields ?? []) value[field.name] = zeroOf(field);
      return value;
    }
    case "optional":
    case "recursive":
    case "any":
      return null;
    default:
      return 0;
  }
}

/** Replaces each nil that stands for an empty array, map or bytes. `outer` lists the types around this one. */
export function fillEmpty(type: Type, value: unknown, outer: Type[] = []): unknown {
  if (value === null && type.type !== "recursive") return zeroOf(type);
  switch (type.type) {
    case "recursive":
      return fillEmpty(outer[outer.length - type.up], value, outer.slice(0, -type.up));
    case "optional":
      return fillEmpty(type.of, value, [...outer, type]);
    case "array":
      return (value as unknown[]).map((element) => fillEmpty(type.of, element, [...outer, type]));
    case "map":
      return mapDictionary(value as Dictionary, (element) => fillEmpty(type.of, element, [...outer, type]));
    case "struct": {
      const filled = newDictionary();
      for (const field of type.fields ?? []) filled[field.name] = fillEmpty(field, (value as Dictionary)[field.name], [...outer, type]);
      return filled;
    }
    default:
      return value;
  }
}

/** Reports whether a value of a type may refer to an entity. */
export function holdsEntity(type: Type): boolean {
  switch (type.type) {
    case "array":
    case "optional":
      return holdsEntity(type.of);
    case "map":
      return holdsEntity(type.key) || holdsEntity(type.of);
    case "struct":
      return (type.fields ?? []).some(holdsEntity);
    default:
      return type.type === "entity";
  }
}

export function isNumeric(type: Type): boolean {
  return /^(u?int|float)\d+$/.test(type.type);
}

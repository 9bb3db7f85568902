// Checks what a game writes. The server would refuse a wrong value too, but with it all of that tick's input, and a round trip later.

import type { ComponentType } from "./component.js";
import { OyakoError } from "./errors.js";
import type { FieldSchema, Type } from "./protocol.js";
import { isDictionary, isNumeric } from "./values.js";

const utf8 = new TextEncoder();

/** Lists the fields of a value that the game writes. It throws unless the player may write them, and each is of its type. */
export function checkedFields(type: ComponentType, value: unknown): [number, unknown][] {
  if (!type.isWritten) throw new TypeError(`${type.name} is neither an input nor client-authoritative, so a client cannot write it`);
  const fields = type.fieldsIn(value);
  for (const [i, element] of fields) checkField(type.fields[i].schema, element, type.nameOf(type.fields[i]));
  return fields;
}

function checkField(schema: FieldSchema, value: unknown, name: string): void {
  checkValue(schema, value, name);
  if (schema.quaternion && Object.values(value as object).filter(Number.isFinite).length !== 4) {
    throw new TypeError(`${name} is a quaternion, and must have all four of its numbers`);
  }
  const bytes = lengthOf(value);
  if (bytes > (schema.maxLen ?? Infinity))
    throw new OyakoError("invalid", `${name} takes ${bytes} bytes, and ${schema.maxLen} is the most`);
}

function checkValue(type: Type, value: unknown, name: string): void {
  const wanted = wantedInstead(type, value);
  if (wanted) {
    const got = typeof value === "number" || value === null ? String(value) : `of type ${Array.isArray(value) ? "array" : typeof value}`;
    throw new TypeError(`${name} must be ${wanted}, not ${got}`);
  }
  if (type.type === "optional" && value !== null) checkValue(type.of, value, name);
  if (type.type !== "array" && type.type !== "map" && type.type !== "struct") return;
  for (const [key, element] of Object.entries(value as object)) {
    const inner = type.type === "struct" ? type.fields?.find((field) => field.name === key) : type.of;
    if (!inner) throw new TypeError(`${name} has no ${key}`);
    if (element !== undefined) checkValue(inner, element, type.type === "struct" ? `${name}.${key}` : `${name}[${key}]`);
  }
}

/** Says what a type holds, if a value is not that. */
function wantedInstead(type: Type, value: unknown): string | undefined {
  switch (type.type) {
    case "bool":
      return typeof value === "boolean" ? undefined : "true or false";
    case "string":
      return typeof value === "string" ? undefined : "a string";
    case "entity":
      return Number.isInteger(value) ? undefined : "an entity's id, or 0";
    case "bytes":
      return value instanceof Uint8Array ? undefined : "a Uint8Array";
    case "time":
      return value instanceof Date ? undefined : "a Date";
    case "array":
      return Array.isArray(value) ? undefined : "an array";
    case "map":
    case "struct":
      return isDictionary(value) ? undefined : "an object";
    default: {
      const isBig = typeof value === "bigint" && type.type.endsWith("int64");
      return !isNumeric(type) || Number.isFinite(value) || isBig ? undefined : "a finite number";
    }
  }
}

/** Returns the bytes of a string or of bytes. Only the server can tell those of any other value. */
function lengthOf(value: unknown): number {
  if (typeof value === "string") return utf8.encode(value).length;
  return value instanceof Uint8Array ? value.length : 0;
}

// Writes a game's TypeScript types from its schema. A name from the schema
// only ever goes into a string literal, through `quote`, so none can become code.

import { ComponentType, type Shape } from "./component.js";
import { ANSWER_SUFFIX, messageNames, requestNames } from "./messages.js";
import type { Schema, Type } from "./protocol.js";
import { isNumeric } from "./values.js";

/** A type that is being written, around the present one. It gets a name if one inside refers to it. */
interface Enclosing {
  alias?: string;
}

/** Returns the source of a module that exports the type `Game`. */
export function writeTypes(schema: Schema): string {
  const writer = new TypeWriter();
  const components = sortedKeys(schema.components).map((name) => {
    const type = new ComponentType(name, schema.components[name]);
    return `${quote(name)}: ${writer.shape(type, type.shape)};`;
  });
  const messages = messageNames(schema)
    .sort()
    .map((name) => `${quote(name)}: ${writer.type(schema.messages[name].value)};`);
  const requests = requestNames(schema)
    .sort()
    .map((name) => {
      const question = writer.type(bodyOf(schema.messages[name].value));
      const answer = writer.type(bodyOf(schema.messages[name + ANSWER_SUFFIX].value));
      return `${quote(name)}: { question: ${question}; answer: ${answer} };`;
    });
  return [
    "// Written by oyako-types from the server's schema. Run that again when the game changes.",
    "",
    "export interface Game {",
    `  name: ${quote(schema.game)};`,
    `  kinds: ${union(sortedKeys(schema.kinds))};`,
    `  written: ${union(writtenComponents(schema))};`,
    ...block("components", components),
    ...block("messages", messages),
    ...block("requests", requests),
    "}",
    ...writer.aliases.map((alias) => `\n${alias}`),
    "",
  ].join("\n");
}

class TypeWriter {
  /** The declarations of recursive types. */
  readonly aliases: string[] = [];
  #aliasCount = 0;

  /** Writes a component's value. A field that only some players are sent is optional. */
  shape(component: ComponentType, shape: Shape): string {
    if (typeof shape === "number") return this.type(component.fields[shape].schema);
    const parts = [...shape.parts];
    if (shape.isArray) return `(${this.shape(component, parts[0][1])})[]`;
    const members = parts.map(([name, part]) => {
      const isOptional = typeof part === "number" && component.fields[part].schema.audience !== undefined;
      return `${quote(name)}${isOptional ? "?" : ""}: ${this.shape(component, part)}`;
    });
    return struct(members);
  }

  type(type: Type, outer: Enclosing[] = []): string {
    const self: Enclosing = {};
    const text = this.#expand(type, [...outer, self]);
    if (!self.alias) return text;
    this.aliases.push(`type ${self.alias} = ${text};`);
    return self.alias;
  }

  /** Writes a type, which is the last of `path`. */
  #expand(type: Type, path: Enclosing[]): string {
    switch (type.type) {
      case "bool":
        return "boolean";
      case "string":
        return "string";
      case "bytes":
        return "Uint8Array";
      case "time":
        return "Date";
      case "uint64":
        return "number | bigint";
      case "array":
        return `(${this.type(type.of, path)})[]`;
      case "map":
        return `{ [key: string]: ${this.type(type.of, path)} }`;
      case "optional":
        return `${this.type(type.of, path)} | null`;
      case "struct":
        return struct((type.fields ?? []).map((field) => `${quote(field.name)}: ${this.type(field, path)}`));
      case "recursive": {
        const target = path.slice(0, -1).at(-type.up);
        if (!target) return "unknown";
        target.alias ??= `Recursive${++this.#aliasCount}`;
        return target.alias;
      }
      default:
        return type.type === "entity" || isNumeric(type) ? "number" : "unknown";
    }
  }
}

function quote(name: string): string {
  return JSON.stringify(String(name));
}

function sortedKeys(dictionary: object): string[] {
  return Object.keys(dictionary).sort();
}

function union(names: string[]): string {
  return names.map(quote).join(" | ") || "never";
}

function struct(members: string[]): string {
  return members.length > 0 ? `{ ${members.join("; ")} }` : "Record<string, never>";
}

function block(name: string, lines: string[]): string[] {
  return [`  ${name}: {`, ...lines.map((line) => `    ${line}`), "  };"];
}

/** Returns the type of the question or answer in a request's message. */
function bodyOf(message: Type): Type {
  const body = message.type === "struct" ? message.fields?.find((field) => field.name === "Body") : undefined;
  return body ?? { type: "any" };
}

/** Lists the components that an owner writes, in any kind. */
function writtenComponents(schema: Schema): string[] {
  const variants = [schema.components, ...Object.values(schema.kinds).map((kind) => kind.overrides)];
  return sortedKeys(schema.components).filter((name) => variants.some((v) => v[name]?.writer === "input" || v[name]?.writer === "owner"));
}

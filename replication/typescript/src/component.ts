// A component has two forms. The protocol and this package hold it as a row, with one element for each field.
// The game has it as a value, which is nested like the Go type: the field "Pos.X" is `value.Pos.X`.

import { unknownName } from "./errors.js";
import { type FloatMath, floatMathOf } from "./floats.js";
import type { ComponentSchema, FieldSchema, Schema } from "./protocol.js";
import { clone, type Dictionary, fillEmpty, newDictionary } from "./values.js";

/** A field that this client is not sent is undefined. Neither a row nor anything in it is ever changed. */
export type Row = readonly unknown[];
/** An entity's rows, by the names of their components. */
export type Rows = ReadonlyMap<string, Row>;

export interface Field {
  readonly path: string;
  readonly schema: FieldSchema;
  readonly math: FloatMath | undefined;
}

/** How a value is nested: the index of a field, or a struct or array with its parts. */
export type Shape = number | { isArray: boolean; parts: Map<string, Shape> };

export class ComponentType {
  readonly name: string;
  readonly schema: ComponentSchema;
  readonly fields: Field[];
  readonly shape: Shape;
  readonly #indexOfPath = new Map<string, number>();

  constructor(name: string, schema: ComponentSchema) {
    this.name = name;
    this.schema = schema;
    const paths = Object.keys(schema.fields).sort();
    this.fields = paths.map((path) => ({ path, schema: schema.fields[path], math: floatMathOf(schema.fields[path]) }));
    let shape: Shape | undefined;
    for (const [index, path] of paths.entries()) {
      this.#indexOfPath.set(path, index);
      shape = addToShape(shape, path.match(/\[\d+\]|[^.[]+/g) ?? [], index);
    }
    this.shape = shape ?? { isArray: false, parts: new Map() };
  }

  get isWritten(): boolean {
    return this.schema.writer === "input" || this.schema.writer === "owner";
  }

  indexOf(path: string): number {
    const index = this.#indexOfPath.get(path);
    if (index === undefined) throw new Error(`${this.name} has no field ${path}`);
    return index;
  }

  /** Returns a row with the fields that an event sets. */
  merge(row: Row | undefined, set: Dictionary): Row {
    const merged = row ? [...row] : this.fields.map(() => undefined);
    for (const [path, value] of Object.entries(set)) {
      const index = this.indexOf(path);
      merged[index] = fillEmpty(this.fields[index].schema, value);
    }
    return merged;
  }

  /** Returns a row as a value. Given the value of an earlier row, it brings that up to date, and copies only what has changed. */
  toValue(row: Row, earlierValue?: unknown, earlierRow?: Row): unknown {
    const build = (shape: Shape, earlier: unknown): unknown => {
      if (typeof shape === "number") {
        const canStay = typeof earlier === "object" && row[shape] === earlierRow?.[shape];
        return canStay ? earlier : clone(row[shape]);
      }
      const value = (earlier ?? (shape.isArray ? [] : newDictionary())) as Dictionary;
      for (const [key, part] of shape.parts) {
        const built = build(part, value[key]);
        if (built === undefined) delete value[key];
        else value[key] = built;
      }
      return value;
    };
    return build(this.shape, earlierValue);
  }

  /** Lists the fields that a whole or partial value has, each as its index and a copy. It throws at a name that the component lacks. */
  fieldsIn(value: unknown): [index: number, value: unknown][] {
    const found: [number, unknown][] = [];
    const visit = (shape: Shape, inner: unknown, name: string): void => {
      if (inner === undefined) return;
      if (typeof shape === "number") {
        found.push([shape, clone(inner)]);
        return;
      }
      if (typeof inner !== "object" || inner === null) throw new TypeError(`${name} must be an ${shape.isArray ? "array" : "object"}`);
      for (const [key, element] of Object.entries(inner)) {
        const part = shape.parts.get(key);
        if (part === undefined) throw new TypeError(`${name} has no ${key}; it has ${[...shape.parts.keys()].slice(0, 20).join(", ")}`);
        visit(part, element, shape.isArray ? `${name}[${key}]` : `${name}.${key}`);
      }
    };
    visit(this.shape, value, this.name);
    return found;
  }

  /** Returns a field's name as errors give it, such as "Body.Pos.X". */
  nameOf(field: Field): string {
    return field.path === "" || field.path.startsWith("[") ? this.name + field.path : `${this.name}.${field.path}`;
  }
}

/** Adds a field to a shape. Each step of its path is a name, or an index in brackets. */
function addToShape(shape: Shape | undefined, steps: string[], index: number): Shape {
  if (steps.length === 0 && shape === undefined) return index;
  const isArray = /^\[\d+\]$/.test(steps[0] ?? "");
  const parent = shape ?? { isArray, parts: new Map<string, Shape>() };
  // This also keeps names away from arrays, which have a prototype.
  if (steps.length === 0 || typeof parent === "number" || parent.isArray !== isArray) {
    throw new Error("the paths of a component's fields contradict each other");
  }
  const key = isArray ? steps[0].slice(1, -1) : steps[0];
  parent.parts.set(key, addToShape(parent.parts.get(key), steps.slice(1), index));
  return parent;
}

/** A game's components, as each of its kinds has them. */
export class ComponentTypes {
  readonly #plain: Map<string, ComponentType>;
  readonly #overrides = new Map<string, Map<string, ComponentType>>();

  constructor(schema: Schema) {
    const compile = (components: Dictionary<ComponentSchema>): Map<string, ComponentType> =>
      new Map(Object.entries(components).map(([name, component]) => [name, new ComponentType(name, component)]));
    this.#plain = compile(schema.components);
    for (const [name, kind] of Object.entries(schema.kinds)) this.#overrides.set(name, compile(kind.overrides));
  }

  /** Returns a component, or throws if the game has none of that name. The kind may be "". */
  get(kind: string, name: string): ComponentType {
    const type = this.#overrides.get(kind)?.get(name) ?? this.#plain.get(name);
    if (!type) throw unknownName("component", name, [...this.#plain.keys()]);
    return type;
  }
}

// The open protocol's frames. docs/open-protocol.md says what they mean.

/** A component's fields by name, such as "Pos.X". */
export type Fields = Record<string, unknown>;
/** Components by name. */
export type Values = Record<string, Fields>;
export type Audience = "everyone" | "owner" | "others";

type Integer = `${"int" | "uint"}${8 | 16 | 32 | 64}`;

export type Type =
  | { type: Integer | "float32" | "float64" | "bool" | "string" | "entity" | "time" | "any" }
  | { type: "bytes"; length?: number }
  | { type: "array"; of: Type; length?: number }
  | { type: "map"; key: Type; of: Type }
  | { type: "optional"; of: Type }
  | { type: "struct"; fields?: (Type & { name: string })[] }
  | { type: "recursive"; up: number };

export type Field = Type & {
  min?: number;
  max?: number;
  step?: number;
  turn?: number;
  maxLen?: number;
  quaternion?: true;
  audience?: Audience;
  pressed?: true;
  summed?: true;
};

export interface Component {
  writer: "server" | "owner" | "simulated" | "input";
  audience: Audience;
  resource: boolean;
  fields: Record<string, Field>;
}

export interface Schema {
  type: "schema";
  version: number;
  game: string;
  tickRate: number;
  sendRate: number;
  clientSendRate: number;
  components: Record<string, Component>;
  kinds: Record<string, { has: string[]; overrides: Record<string, Component>; reliable: boolean; clientSpawns: number }>;
  messages: Record<string, { delivery: "ordered" | "unordered" | "unreliable" | "sequenced"; value: Type }>;
}

/** A frame from the server is an array of these. */
export type ServerEvent =
  | Schema
  | { type: "welcome"; peer: number }
  | { type: "level"; name: string }
  | { type: "spawn" | "owner"; id: number; kind: string; owner: number; set: Values; frame?: number }
  | { type: "change"; id: number; set?: Values; remove?: string[] }
  | { type: "despawn"; id: number }
  | { type: "message"; name: string; entity?: number; value: unknown }
  | { type: "tick"; tick: number }
  | { type: "error"; frame: number; field?: string; text: string }
  | { type: "bye"; reason: string };

/** A frame from the client. */
export type ClientFrame =
  | { type: "hello"; version: 1; token: string; window: number }
  | { type: "ack" }
  | { type: "write"; id: number; set: Values; seen?: number }
  | { type: "message"; name: string; entity?: number; value: unknown }
  | { type: "spawn"; kind: string; set: Values }
  | { type: "despawn"; id: number };

export interface Entity {
  id: number;
  kind: string;
  /** A player's id, or 0 for the server. */
  owner: number;
  components: Values;
}

/** What a Client emits. */
export interface Events {
  spawn: [entity: Entity, askedInFrame?: number];
  despawn: [entity: Entity];
  level: [name: string];
  message: [name: string, value: unknown, entity?: Entity];
  /** The entities are up to date, as of that tick. */
  tick: [tick: number];
  /** The server has not carried out one of this client's frames. */
  mistake: [text: string, frame: number];
  close: [reason: string];
}

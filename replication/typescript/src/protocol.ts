// The frames of the open protocol, which docs/internals/open-protocol.md specifies. The keys that version 1 lacks are optional here.

/** Fields by the name of their component, and then by their path, such as "Pos.X". */
export type FieldValues = Record<string, Record<string, unknown>>;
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

export type FieldSchema = Type & {
  min?: number;
  max?: number;
  step?: number;
  origin?: number;
  turn?: number;
  maxLen?: number;
  quaternion?: true;
  audience?: Audience;
  pressed?: true;
  summed?: true;
  stepped?: true;
};

export interface ComponentSchema {
  writer: "server" | "owner" | "simulated" | "input";
  audience: Audience;
  resource: boolean;
  fields: Record<string, FieldSchema>;
  predicted?: boolean;
  tolerance?: number;
  display?: "interpolated" | "smoothed" | "latest";
  halfLife?: number;
  teleports?: { fields: string[]; distance: number }[];
}

export interface Schema {
  type: "schema";
  version: number;
  game: string;
  tickRate: number;
  sendRate: number;
  clientSendRate: number;
  components: Record<string, ComponentSchema>;
  kinds: Record<string, { has: string[]; overrides: Record<string, ComponentSchema>; reliable: boolean; clientSpawns: number }>;
  messages: Record<string, { delivery: "ordered" | "unordered" | "unreliable" | "sequenced"; value: Type }>;
  maxLead?: number;
  lagCompensated?: boolean;
}

export interface PaceChange {
  tick: number;
  speed: number;
  time: number;
  number: number;
}

export interface EntityEvent {
  type: "spawn" | "owner";
  id: number;
  kind: string;
  owner: number;
  set: FieldValues;
  frame?: number;
}

export interface ChangeEvent {
  type: "change";
  id: number;
  set?: FieldValues;
  remove?: string[];
  teleported?: true;
}

export interface MessageEvent {
  type: "message";
  name: string;
  entity?: number;
  value: unknown;
}

export interface TickEvent {
  type: "tick";
  tick: number;
  received?: number;
  input?: number;
  early?: number;
}

/** A frame from the server is an array of these. */
export type ServerEvent =
  | Schema
  | EntityEvent
  | ChangeEvent
  | MessageEvent
  | TickEvent
  | { type: "welcome"; peer: number; secret?: string; timeout?: number }
  | { type: "resumed"; received: number }
  | { type: "level"; name: string }
  | { type: "despawn"; id: number }
  | { type: "pace"; changes: PaceChange[] }
  | { type: "error"; frame: number; field?: string; text: string }
  | { type: "bye"; reason: string };

export interface Hello {
  type: "hello";
  version: 1 | 2;
  token: string;
  window?: number;
}

export interface EntityWrite {
  id: number;
  set: FieldValues;
}

/** A frame from the client. */
export type Command =
  | Hello
  | { type: "resume"; secret: string; received: number }
  | { type: "ack" | "leave" }
  | ({ type: "write"; seen?: number } & EntityWrite)
  | { type: "input"; tick: number; writes?: EntityWrite[]; seen?: number; predicted?: number }
  | { type: "message"; name: string; entity?: number; value: unknown }
  | { type: "spawn"; kind: string; set: FieldValues }
  | { type: "despawn"; id: number };

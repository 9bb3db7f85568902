// The types of client.js. docs/internals/open-protocol.md says what the frames mean.

import type { FieldValues as Values } from "../../replication/typescript/dist/protocol.js";

export type {
  Audience,
  Command as ClientFrame,
  ComponentSchema as Component,
  FieldSchema as Field,
  Schema,
  ServerEvent,
  Type,
} from "../../replication/typescript/dist/protocol.js";
export type { Values };
/** A component's fields by name, such as "Pos.X". */
export type Fields = Values[string];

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

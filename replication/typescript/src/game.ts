// The types through which a game's own names and values are checked. `oyako-types` writes a `Game` from a server's schema.

export interface Game {
  kinds: string;
  /** Each component's value, by its name. */
  components: object;
  /** The names of the components that an entity's owner writes. */
  written: string;
  messages: object;
  /** Each request's `question` and `answer`, by its name. */
  requests: object;
}

// biome-ignore lint/suspicious/noExplicitAny: without generated types, a game's values are not checked
type Unchecked = any;

/** The types of a game for which none have been generated. */
export interface AnyGame extends Game {
  components: Record<string, Unchecked>;
  messages: Record<string, Unchecked>;
  requests: Record<string, { question: Unchecked; answer: Unchecked }>;
}

export type ComponentName<G extends Game> = keyof G["components"] & string;
export type MessageName<G extends Game> = keyof G["messages"] & string;
export type RequestName<G extends Game> = keyof G["requests"] & string;
export type Question<G extends Game, R extends RequestName<G>> = G["requests"][R] extends { question: infer T } ? T : never;
export type Answer<G extends Game, R extends RequestName<G>> = G["requests"][R] extends { answer: infer T } ? T : never;

/** A value in which any field may be left out. */
export type Some<T> = T extends Date | Uint8Array
  ? T
  : T extends (infer Element)[]
    ? Some<Element>[]
    : T extends object
      ? { [Key in keyof T]?: Some<T[Key]> }
      : T;

/** Some fields of some of the components that a player writes. */
export type Writes<G extends Game> = { [C in G["written"] & ComponentName<G>]?: Some<G["components"][C]> };

/** An entity as it is to be drawn. It is known to have the components `Has`. */
export interface Entity<G extends Game = AnyGame, Has extends ComponentName<G> = never> {
  /** Its network id, by which fields and messages refer to it. */
  readonly id: number;
  /** The name of its kind, or "" if it has none. */
  readonly kind: G["kinds"] | "";
  /** A player's id, or 0 for the server. */
  readonly owner: number;
  /** Its components by name. Each update changes them in place. */
  readonly components: Partial<G["components"]> & Pick<G["components"], Has>;
}

/** What a step function is told of the tick that it runs. */
export interface Tick<G extends Game = AnyGame> {
  /** The same as `Tick.Number` on the server. */
  readonly number: number;
  /** The length of a tick. */
  readonly seconds: number;
  /** Whether the tick is being run again, or after the fact. Play no sound and send no message then. */
  readonly replay: boolean;
  readonly entity: Entity<G>;
}

import { checkedFields } from "./check.js";
import { ComponentTypes } from "./component.js";
import { Deliveries } from "./deliveries.js";
import { OyakoError } from "./errors.js";
import type { Answer, AnyGame, ComponentName, Entity, Game, MessageName, Question, RequestName, Some, Tick, Writes } from "./game.js";
import { Listeners } from "./listeners.js";
import { Messages } from "./messages.js";
import type { Step } from "./prediction.js";
import type { FieldValues, Schema, ServerEvent } from "./protocol.js";
import type { Session } from "./session.js";
import { Ticker } from "./ticker.js";
import { newDictionary } from "./values.js";
import { World } from "./world.js";
import { asSent } from "./written.js";

/** After this many milliseconds without an update, as in a hidden tab, the client delivers what arrives by itself. */
const MAX_IDLE = 250;
/** How many spawns and messages may wait for a game that has never called `update`. */
const MAX_UNDELIVERED = 1 << 17;

/** What `Client.on` can listen for, each with the arguments of its callback. */
export interface Events<G extends Game = AnyGame> {
  /** An entity has come into view. */
  spawn: [entity: Entity<G>];
  /** The server has added, changed or removed a component, and that now shows. */
  change: [entity: Entity<G>, component: ComponentName<G>];
  /** An entity has gone, or has left the view. It keeps its last values. */
  despawn: [entity: Entity<G>];
  level: [name: string];
  /** The connection has broken, or the session has been resumed. */
  connection: [connected: boolean];
  /** The server has not carried out a write or a message. The session goes on. */
  error: [error: OyakoError];
  /** The session is over. */
  close: [error: OyakoError];
}

const EVENT_NAMES: readonly string[] = ["spawn", "change", "despawn", "level", "connection", "error", "close"] satisfies (keyof Events)[];

interface PendingSpawn {
  resolve(entity: Entity): void;
  reject(error: OyakoError): void;
}

export interface Stats {
  /** In milliseconds. */
  roundTrip: number;
  /** How many milliseconds behind the newest update interpolated components are shown. */
  delay: number;
  /** How often a prediction has been wrong by more than its tolerance. */
  corrections: number;
}

/** A player or a spectator in a game. Get one from `connect` or `join`, and call `update` in every frame. */
export class Client<G extends Game = AnyGame> {
  /** This player's id, which is the `owner` of its entities. */
  readonly peer: number;
  /** The game, as the server has described it. */
  readonly schema: Schema;

  readonly #session: Session;
  readonly #types: ComponentTypes;
  readonly #listeners = new Listeners();
  readonly #deliveries = new Deliveries();
  readonly #world: World;
  readonly #ticker: Ticker;
  readonly #messages: Messages;
  /** The spawns that await the server's answer, by the number of their frame. */
  readonly #spawns = new Map<number, PendingSpawn>();
  /** When the game last called `update`. It is undefined while the game may still be setting its callbacks. */
  #updatedAt: number | undefined;
  #level = "";
  #isPresenting = false;
  readonly #leave = (): void => this.close();

  /** @internal */
  constructor(session: Session, schema: Schema, peer: number) {
    this.peer = peer;
    this.schema = schema;
    this.#session = session;
    this.#types = new ComponentTypes(schema);
    this.#world = new World(this.#types, peer, this.#deliveries, this.#listeners);
    this.#ticker = new Ticker(schema, session, this.#world);
    this.#messages = new Messages(schema, session, this.#deliveries);
    session.listener = {
      onEvent: (event) => this.#receive(event),
      onFrame: () => this.#presentIfIdle(),
      onConnectionChange: (connected) => this.#listeners.call("connection", connected),
      onEnd: (error) => this.#end(error),
    };
    globalThis.addEventListener?.("pagehide", this.#leave);
  }

  /** The entities in view, by id. */
  get entities(): ReadonlyMap<number, Entity<G>> {
    return this.#world.entities as Map<number, Entity<G>>;
  }

  /** The name of the level, or "". */
  get level(): string {
    return this.#level;
  }

  /** The newest tick that has been predicted, as `Tick.Number` counts on the server. */
  get tick(): number {
    return this.#ticker.pace.numberOf(this.#ticker.tick);
  }

  /** The moment at which interpolated components are shown, in the same count. */
  get shownTick(): number {
    return this.#ticker.pace.numberOf(this.#ticker.renderTick);
  }

  /** The game's share of its full speed, which is 0 in a pause. */
  get speed(): number {
    return this.#ticker.pace.speedAt(this.#ticker.tick + 1);
  }

  /** False while the session is being resumed, and once it is over. */
  get connected(): boolean {
    return this.#session.connected;
  }

  /** Why the session is over, once it is. */
  get error(): OyakoError | undefined {
    return this.#session.error;
  }

  get stats(): Stats {
    const { pace, renderTick, corrections } = this.#ticker;
    return { roundTrip: this.#session.roundTrip, delay: pace.timeOf(this.#world.newestTick) - pace.timeOf(renderTick), corrections };
  }

  /**
   * Sends the inputs that are due, predicts, writes what is to be drawn into the entities, and calls the game's callbacks.
   * @param now the time that `requestAnimationFrame` gives, or any other on the clock of `performance.now`
   */
  update(now: number = performance.now()): void {
    if (this.#isPresenting) throw new Error("update was called from one of the client's own callbacks");
    if (!(now < performance.now() + 60_000)) throw new TypeError(`update takes a time from performance.now(), not ${now}`);
    this.#updatedAt = performance.now();
    if (!this.error) this.#present(now, true);
  }

  /** Lists the entities that have all of some components. */
  having<C extends ComponentName<G>>(...components: C[]): Entity<G, C>[] {
    for (const name of components) this.#types.get("", name);
    const found = [...this.#world.entities.values()].filter((entity) => components.every((name) => name in entity.components));
    return found as Entity<G, C>[];
  }

  /** Returns an entity of this player's that has all of some components. */
  mine<C extends ComponentName<G>>(...components: C[]): Entity<G, C> | undefined {
    return this.having(...components).find((entity) => entity.owner === this.peer);
  }

  /** Returns the server's newest value of a component, neither predicted nor interpolated. */
  confirmed<C extends ComponentName<G>>(entity: Entity<G>, component: C): G["components"][C] | undefined {
    const row = this.#world.replicaOf(entity)?.confirmed.get(component);
    const type = this.#types.get(entity.kind, component);
    return row && (type.toValue(row) as G["components"][C]);
  }

  /**
   * Sets some fields of inputs and client-authoritative components. A number beyond its range counts as the nearest end.
   * It does nothing for an entity that is not this player's, or that lacks the component, since the server can change both at any time.
   */
  write(entity: Entity<G>, writes: Writes<G>): void {
    if (!entity?.components) throw new TypeError(`write takes an entity, not ${entity}; mine() has none until the server has spawned it`);
    const checked = Object.entries(writes).map(([name, value]) => ({
      name,
      fields: checkedFields(this.#types.get(entity.kind, name), value),
    }));
    for (const { name, fields } of checked) this.#world.replicaOf(entity)?.write(name, fields);
  }

  /**
   * Adds a step function, which does for one tick what the server's systems do. It runs for each of the player's entities that has all the
   * components, and changes their values. Of those, the ones that the game declares as `ecs.Predicted` are kept and shown.
   */
  predict<C extends ComponentName<G>>(components: C[], step: (components: Pick<G["components"], C>, tick: Tick<G>) => void): void {
    if (!Array.isArray(components) || typeof step !== "function") throw new TypeError("predict takes an array of names, and a function");
    const specs = [...Object.keys(this.schema.kinds), ""].flatMap((kind) => components.map((name) => this.#types.get(kind, name)));
    if (!specs.some((type) => type.schema.predicted)) throw new TypeError(`none of ${components.join(", ")} is declared as ecs.Predicted`);
    this.#ticker.steps.push({ components: [...components], run: step as Step["run"] });
  }

  /** Adds a callback, and returns a function that removes it. */
  on<Name extends keyof Events>(event: Name, callback: (...args: Events<G>[Name]) => void): () => void {
    if (!EVENT_NAMES.includes(event)) throw new TypeError(`there is no event ${JSON.stringify(event)}, only ${EVENT_NAMES.join(", ")}`);
    return this.#listeners.add(event, callback as () => void);
  }

  /** Adds a callback for a message, which gets the entity that it was sent to, if any. It returns a function that removes the callback. */
  onMessage<M extends MessageName<G>>(name: M, callback: (value: G["messages"][M], entity: Entity<G> | undefined) => void): () => void {
    return this.#messages.listen(name, callback);
  }

  /** Sends a message to the server, or to an entity there. Fields that are left out are zero. */
  send<M extends MessageName<G>>(name: M, value: Some<G["messages"][M]>, entity?: Entity<G>): void {
    this.#checkOpen();
    this.#messages.send(name, value, entity?.id);
  }

  /**
   * Asks the server, and waits for its answer.
   * @param timeout in milliseconds
   */
  async request<R extends RequestName<G>>(name: R, question: Some<Question<G, R>>, timeout = 10_000): Promise<Answer<G, R>> {
    this.#checkOpen();
    this.#updatedAt ??= -Infinity;
    return (await this.#messages.request(name, question, timeout)) as Answer<G, R>;
  }

  /** Sets the function that answers a request from the server. If it throws, the request is refused with the error's message. */
  onRequest<R extends RequestName<G>>(
    name: R,
    handler: (question: Question<G, R>) => Some<Answer<G, R>> | Promise<Some<Answer<G, R>>>,
  ): void {
    this.#messages.handle(name, handler as (question: unknown) => unknown);
  }

  /** Asks for an entity of a kind that clients may spawn, and waits until it is in view. */
  async spawn(kind: G["kinds"], writes: Writes<G> = {}): Promise<Entity<G>> {
    this.#checkOpen();
    const set: FieldValues = newDictionary();
    for (const [name, value] of Object.entries(writes)) {
      const type = this.#types.get(kind, name);
      set[name] = newDictionary();
      for (const [i, element] of checkedFields(type, value)) set[name][type.fields[i].path] = asSent(type.fields[i].schema, element);
    }
    const frame = this.#session.send({ type: "spawn", kind, set });
    this.#updatedAt ??= -Infinity;
    return (await new Promise<Entity>((resolve, reject) => this.#spawns.set(frame, { resolve, reject }))) as Entity<G>;
  }

  /** Removes an entity that this client has spawned. */
  despawn(entity: Entity<G>): void {
    this.#checkOpen();
    this.#session.send({ type: "despawn", id: entity.id });
  }

  /** Leaves the game. A page does so by itself when it is closed. */
  close(): void {
    this.#deliveries.clear();
    this.#session.close(new OyakoError("closed", "the player has left"));
  }

  #checkOpen(): void {
    if (this.error) throw new OyakoError(this.error.code, `the session is over: ${this.error.message}`, { cause: this.error });
  }

  #present(now: number, runsTicks: boolean): void {
    this.#isPresenting = true;
    try {
      const frame = this.#ticker.advance(now, runsTicks);
      this.#world.show(frame);
      this.#deliveries.run(frame.renderTick);
    } finally {
      this.#isPresenting = false;
    }
  }

  #presentIfIdle(): void {
    const now = performance.now();
    if (this.#updatedAt !== undefined) {
      if (now - this.#updatedAt > MAX_IDLE) this.#present(now, false);
    } else if (this.#deliveries.size > MAX_UNDELIVERED) {
      this.#deliveries.clear();
      this.#session.close(new OyakoError("backlog", "the game has never called update, and too much waits for it"));
    }
  }

  #receive(event: ServerEvent): void {
    try {
      this.#apply(event);
    } catch (cause) {
      this.#session.close(new OyakoError("protocol", `the server has broken the protocol: ${cause}`, { cause }));
    }
  }

  /** Takes in an event. It calls none of the game's code. */
  #apply(event: ServerEvent): void {
    switch (event.type) {
      case "spawn":
        this.#world.spawn(event, (entity) => this.#takeSpawn(event.frame ?? 0)?.resolve(entity));
        break;
      case "owner":
        this.#world.setOwner(event);
        break;
      case "change":
        this.#world.change(event);
        break;
      case "despawn":
        this.#world.despawn(event.id);
        break;
      case "message":
        this.#messages.receive(event, event.entity ? this.#world.entityOf(event.entity) : undefined);
        break;
      case "level":
        this.#deliveries.addTimed(() => this.#enterLevel(event.name), true);
        break;
      case "pace":
        this.#ticker.changePace(event.changes, performance.now());
        break;
      case "tick":
        this.#ticker.noteTick(event, performance.now());
        this.#world.commit(event.tick);
        break;
      case "error":
        this.#fail(event.frame, event.field ?? "", new OyakoError("invalid", event.text));
        break;
    }
  }

  #takeSpawn(frame: number): PendingSpawn | undefined {
    const spawn = this.#spawns.get(frame);
    this.#spawns.delete(frame);
    return spawn;
  }

  #enterLevel(name: string): void {
    this.#level = name;
    this.#listeners.call("level", name);
  }

  /** Tells whoever sent a frame that the server has not carried it out. */
  #fail(frame: number, field: string, error: OyakoError): void {
    const spawn = this.#takeSpawn(frame);
    spawn?.reject(error);
    if (spawn || this.#messages.failFrame(frame, error)) return;
    if (this.#session.typeOfFrame(frame) === "input") this.#world.resendWrites(field);
    this.#deliveries.addDue(() => {
      if (this.#listeners.has("error")) this.#listeners.call("error", error);
      else console.error(error);
    });
  }

  /** Delivers what still waits, since its time would never come, and then says why the session is over. */
  #end(error: OyakoError): void {
    globalThis.removeEventListener?.("pagehide", this.#leave);
    try {
      this.#world.commit(this.#world.newestTick);
      this.#deliveries.run(Infinity);
    } finally {
      this.#messages.failAll(error);
      for (const spawn of this.#spawns.values()) spawn.reject(error);
      this.#listeners.call("close", error);
    }
  }
}

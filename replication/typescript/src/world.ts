import type { ComponentTypes } from "./component.js";
import type { Deliveries } from "./deliveries.js";
import type { Entity } from "./game.js";
import type { Listeners } from "./listeners.js";
import type { ChangeEvent, EntityEvent } from "./protocol.js";
import { type Frame, Replica } from "./replica.js";

/**
 * The entities. An event changes its replica at once. The game sees another's entity come and
 * go when the shown time reaches the tick at which it did, and the player's own in the next frame.
 */
export class World {
  /** What the game sees, by id. */
  readonly entities = new Map<number, Entity>();
  /** The replicas that the player owns. */
  readonly owned = new Set<Replica>();
  /** The tick of the newest complete update, or 0. */
  newestTick = 0;

  readonly #types: ComponentTypes;
  readonly #peer: number;
  readonly #deliveries: Deliveries;
  readonly #listeners: Listeners;
  /** What the server has spawned and not despawned, by id. */
  readonly #received = new Map<number, Replica>();
  /** Those that the update under way has changed. */
  readonly #changed = new Set<Replica>();
  readonly #visible = new Map<Entity, Replica>();
  #frame: Frame = { seconds: 0, renderTick: 0, predictedShare: 1, startsTick: false };

  constructor(types: ComponentTypes, peer: number, deliveries: Deliveries, listeners: Listeners) {
    this.#types = types;
    this.#peer = peer;
    this.#deliveries = deliveries;
    this.#listeners = listeners;
  }

  /** Returns the replica behind an entity, while the game sees that. */
  replicaOf(entity: object): Replica | undefined {
    return this.#visible.get(entity as Entity);
  }

  /** Returns the entity that an event names. */
  entityOf(id: number): Entity {
    return this.#find(id).entity;
  }

  /** Takes a spawn, and calls `onShown` once the game sees the entity. */
  spawn(event: EntityEvent, onShown?: (entity: Entity) => void): void {
    const replica = new Replica(this.#types, event, this.#peer);
    this.#received.set(event.id, replica);
    this.#noteChange(replica);
    const appear = (): void => {
      this.entities.set(event.id, replica.entity);
      this.#visible.set(replica.entity, replica);
      replica.show(this.#frame, () => {});
      onShown?.(replica.entity);
      this.#listeners.call("spawn", replica.entity);
    };
    if (replica.mine) this.#deliveries.addPrompt(appear);
    else this.#deliveries.addTimed(appear);
  }

  setOwner(event: EntityEvent): void {
    const replica = this.#find(event.id);
    replica.setOwner(event, this.#peer);
    this.#noteChange(replica);
  }

  change(event: ChangeEvent): void {
    const replica = this.#find(event.id);
    replica.change(event);
    this.#noteChange(replica);
  }

  despawn(id: number): void {
    const replica = this.#find(id);
    const disappear = (): void => {
      if (this.entities.get(id) === replica.entity) this.entities.delete(id); // otherwise it is back already
      this.#visible.delete(replica.entity);
      this.#listeners.call("despawn", replica.entity);
    };
    if (replica.mine && this.#visible.has(replica.entity)) this.#deliveries.addPrompt(disappear);
    else this.#deliveries.addTimed(disappear);
    this.#received.delete(id);
    this.owned.delete(replica);
  }

  /** Sends again what a refused input has taken with it, but for the field that the server has blamed. */
  resendWrites(blamed: string): void {
    for (const replica of this.owned) {
      for (const written of replica.written.values()) written.resend(blamed);
    }
  }

  /** Ends an update. */
  commit(tick: number): void {
    for (const replica of this.#changed) replica.commit(tick, this.newestTick);
    this.#changed.clear();
    this.newestTick = tick;
    this.#deliveries.stamp(tick);
  }

  /** Writes what is to be drawn into the entities, and queues the calls that tell of changes. */
  show(frame: Frame): void {
    this.#frame = frame;
    const isWatched = this.#listeners.has("change");
    for (const [entity, replica] of this.#visible) {
      replica.show(frame, (name) => {
        if (isWatched) this.#deliveries.addDue(() => this.#listeners.call("change", entity, name));
      });
    }
  }

  #noteChange(replica: Replica): void {
    this.#changed.add(replica);
    if (replica.mine) this.owned.add(replica);
    else this.owned.delete(replica);
  }

  #find(id: number): Replica {
    const replica = this.#received.get(id);
    if (!replica) throw new Error(`an event names entity ${id}, which has not been spawned`);
    return replica;
  }
}

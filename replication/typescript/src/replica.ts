import type { ComponentType, ComponentTypes, Row, Rows } from "./component.js";
import { Display } from "./display.js";
import type { Pace } from "./pace.js";
import { Prediction, type Step } from "./prediction.js";
import type { ChangeEvent, EntityEvent, FieldValues } from "./protocol.js";
import { Timeline } from "./timeline.js";
import { type Dictionary, newDictionary } from "./values.js";
import { Written } from "./written.js";

/** The times of one frame. */
export interface Frame {
  /** Since the last frame. */
  seconds: number;
  /** The moment in the server's past at which interpolated components are shown. */
  renderTick: number;
  /** The share of the way to the newest predicted values, from those of the last frame. */
  predictedShare: number;
  /** That way starts at the values of the tick before, instead. */
  startsTick: boolean;
}

/** A client's copy of one entity: what the server has sent of it, what the player writes to it, and what is shown. */
export class Replica {
  /** What the game has. */
  readonly entity: { id: number; kind: string; owner: number; components: Dictionary };
  /** Whether the player owns it, by the newest event. */
  mine = false;
  /** The components that the player writes. */
  readonly written = new Map<string, Written>();
  prediction: Prediction | undefined;

  readonly #types: ComponentTypes;
  #owner = 0;
  /** The rows as the events so far have left them. They join the timeline when their update is complete. */
  #rows: Rows = new Map();
  #teleported = false;
  /** In the update under way it has spawned, or has become or ceased to be the player's. */
  #hasNewRole = true;
  #timeline: Timeline;
  /** Each shown component, with the received row that it was last shown from. */
  readonly #shown = new Map<string, { display: Display; source: Row }>();

  constructor(types: ComponentTypes, spawn: EntityEvent, peer: number) {
    this.#types = types;
    this.entity = { id: spawn.id, kind: spawn.kind, owner: spawn.owner, components: newDictionary() };
    this.setOwner(spawn, peer);
    this.#timeline = new Timeline({ tick: 0, rows: this.#rows, teleported: false });
  }

  /** The server's newest rows. */
  get confirmed(): Rows {
    return this.#timeline.newest.rows;
  }

  typeOf(name: string): ComponentType {
    return this.#types.get(this.entity.kind, name);
  }

  /** Takes an event that replaces all components. */
  setOwner(event: EntityEvent, peer: number): void {
    this.#hasNewRole ||= this.mine || event.owner === peer;
    this.mine = event.owner === peer;
    this.written.clear();
    this.prediction = undefined;
    this.entity.kind = event.kind;
    this.#owner = event.owner;
    this.#rows = this.#merge(new Map(), event.set);
  }

  change(event: ChangeEvent): void {
    const rows = new Map(this.#rows);
    for (const name of event.remove ?? []) {
      rows.delete(name);
      this.written.delete(name);
    }
    this.#rows = this.#merge(rows, event.set ?? {});
    this.#teleported ||= event.teleported === true;
  }

  #merge(rows: Map<string, Row>, set: FieldValues): Rows {
    for (const [name, fields] of Object.entries(set)) {
      const type = this.typeOf(name);
      rows.set(name, type.merge(rows.get(name), fields));
      if (!this.mine || !type.isWritten) continue;
      const written = this.written.get(name) ?? new Written(type);
      written.overrule(fields);
      this.written.set(name, written);
      this.#showWritten(name, written); // at once, since the game's next write may build on what is shown
    }
    return rows;
  }

  /** Ends an update that had events for the entity. The update before was of `previousTick`. */
  commit(tick: number, previousTick: number): void {
    const sample = { tick, rows: this.#rows, teleported: this.#teleported };
    // Earlier samples have the other role's fields, or lack what this client has written.
    if (this.#hasNewRole) this.#timeline = new Timeline(sample);
    else this.#timeline.add(sample, previousTick);
    if (this.#teleported) {
      for (const { display } of this.#shown.values()) display.teleport();
    }
    this.entity.owner = this.#owner;
    this.#hasNewRole = false;
    this.#teleported = false;
  }

  /** Checks the prediction against the server's newest rows, which are of a tick. It reports whether that was wrong. */
  reconcile(tick: number, steps: readonly Step[], pace: Pace): boolean {
    if (this.#hasNewRole) return false; // the timeline is still the other role's
    this.prediction ??= new Prediction(this, steps, pace, new Map([...this.written].map(([name, w]) => [name, w.rowOnServer])));
    const before = this.prediction.state;
    const wasWrong = this.prediction.confirm(tick, this.confirmed);
    for (const [name, after] of this.prediction.state) {
      const row = before.get(name);
      if (row && row !== after) this.#shown.get(name)?.display.correct(row, after);
    }
    return wasWrong;
  }

  /** Writes what is to be drawn into the entity, and calls `onChange` for each component in which news from the server now shows. */
  show(frame: Frame, onChange: (name: string) => void): void {
    const { from, to, share } = this.#timeline.around(frame.renderTick);
    const present = this.mine ? this.confirmed : from.rows;
    for (const name of this.#shown.keys()) {
      if (present.has(name)) continue;
      this.#shown.delete(name);
      delete this.entity.components[name];
      onChange(name);
    }
    for (const [name, row] of present) {
      const type = this.typeOf(name);
      const last = this.#shown.get(name);
      const display = last?.display ?? new Display(type);
      const earlierValue = display.value;
      const written = this.written.get(name)?.row;
      const predicted = this.prediction?.state.get(name);
      let source = this.confirmed.get(name) ?? row;
      if (written) {
        display.showExactly("written", written);
      } else if (predicted) {
        const start = frame.startsTick ? this.prediction?.previous.get(name) : undefined;
        display.approach(start, predicted, frame.predictedShare, frame.seconds);
      } else if (type.schema.display === "smoothed") {
        display.smooth(source, frame.seconds);
      } else if (type.schema.display === "latest") {
        display.showExactly("latest", source);
      } else {
        source = from.rows.get(name) ?? row;
        display.interpolate(source, to.rows.get(name) ?? source, share, frame.seconds);
      }
      if (display.value !== earlierValue) this.entity.components[name] = display.value;
      if (source === last?.source) continue;
      this.#shown.set(name, { display, source });
      onChange(name);
    }
  }

  /** Takes what the game writes to a component, and shows it at once. */
  write(name: string, fields: [number, unknown][]): void {
    const written = this.written.get(name);
    if (!written) return;
    written.write(fields);
    this.#showWritten(name, written);
  }

  #showWritten(name: string, written: Written): void {
    const display = this.#shown.get(name)?.display;
    if (!display) return;
    display.showExactly("written", written.row);
    this.entity.components[name] = display.value;
  }
}

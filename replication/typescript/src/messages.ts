import type { Deliveries } from "./deliveries.js";
import { OyakoError, unknownName } from "./errors.js";
import type { Entity } from "./game.js";
import { Listeners } from "./listeners.js";
import type { MessageEvent, Schema } from "./protocol.js";
import type { Session } from "./session.js";
import { fillEmpty, holdsEntity } from "./values.js";

/** A request is two messages: the question, and one with this after its name. */
export const ANSWER_SUFFIX = " answer";

/** The value of either of those. */
interface Envelope {
  ID: number;
  Body?: unknown;
  Refusal?: string | null;
}

interface PendingRequest {
  readonly name: string;
  readonly frame: number;
  readonly timer: ReturnType<typeof setTimeout>;
  resolve(answer: unknown): void;
  reject(error: OyakoError): void;
}

/** The longest that `setTimeout` can wait, in milliseconds. */
const MAX_TIMEOUT = 2 ** 31 - 1;

function isRequest(schema: Schema, name: string): boolean {
  return name in schema.messages && name + ANSWER_SUFFIX in schema.messages;
}

function isAnswer(schema: Schema, name: string): boolean {
  return name.endsWith(ANSWER_SUFFIX) && isRequest(schema, name.slice(0, -ANSWER_SUFFIX.length));
}

export function messageNames(schema: Schema): string[] {
  return Object.keys(schema.messages).filter((name) => !isRequest(schema, name) && !isAnswer(schema, name));
}

export function requestNames(schema: Schema): string[] {
  return Object.keys(schema.messages).filter((name) => isRequest(schema, name));
}

/** Sends and receives a game's messages and requests. */
export class Messages {
  readonly #schema: Schema;
  readonly #session: Session;
  readonly #deliveries: Deliveries;
  readonly #listeners = new Listeners();
  readonly #handlers = new Map<string, (question: unknown) => unknown>();
  readonly #pending = new Map<number, PendingRequest>();
  #lastRequestId = 0;

  constructor(schema: Schema, session: Session, deliveries: Deliveries) {
    this.#schema = schema;
    this.#session = session;
    this.#deliveries = deliveries;
  }

  listen(name: string, listener: (...args: never[]) => void): () => void {
    this.#checkMessage(name);
    return this.#listeners.add(name, listener);
  }

  send(name: string, value: unknown, entity: number | undefined): void {
    this.#checkMessage(name);
    const { delivery } = this.#schema.messages[name];
    const isReliable = delivery === "ordered" || delivery === "unordered";
    // An unreliable one would be stale by the time that the session is resumed.
    if (isReliable || this.#session.connected) this.#session.send({ type: "message", name, value, entity });
  }

  handle(name: string, handler: (question: unknown) => unknown): void {
    this.#checkRequest(name);
    this.#handlers.set(name, handler);
  }

  request(name: string, question: unknown, timeout: number): Promise<unknown> {
    this.#checkRequest(name);
    const id = ++this.#lastRequestId;
    const frame = this.#session.send({ type: "message", name, value: { ID: id, Body: question } });
    return new Promise((resolve, reject) => {
      const giveUp = (): void => this.#take(id)?.reject(new OyakoError("timeout", `${name} was not answered within ${timeout} ms`));
      this.#pending.set(id, { name, frame, timer: setTimeout(giveUp, Math.min(timeout, MAX_TIMEOUT)), resolve, reject });
    });
  }

  /** Queues a message for the game. One that names an entity waits for the shown time, as that entity's spawn does. */
  receive(event: MessageEvent, entity: Entity | undefined): void {
    const type = this.#schema.messages[event.name].value;
    const value = fillEmpty(type, event.value);
    const deliver = (): void => this.#deliver(event.name, value, entity);
    if (entity || holdsEntity(type)) this.#deliveries.addTimed(deliver, true);
    else this.#deliveries.addPrompt(deliver);
  }

  /** Fails the request that was sent in a frame, and reports whether there was one. */
  failFrame(frame: number, error: OyakoError): boolean {
    const found = [...this.#pending].find(([, request]) => request.frame === frame);
    if (found) this.#take(found[0])?.reject(error);
    return found !== undefined;
  }

  failAll(error: OyakoError): void {
    for (const id of this.#pending.keys()) this.#take(id)?.reject(error);
  }

  #deliver(name: string, value: unknown, entity: Entity | undefined): void {
    if (isAnswer(this.#schema, name)) this.#settle(name, value as Envelope);
    else if (isRequest(this.#schema, name)) void this.#answer(name, value as Envelope);
    else this.#listeners.call(name, value, entity);
  }

  #settle(name: string, answer: Envelope): void {
    if (`${this.#pending.get(answer.ID)?.name}${ANSWER_SUFFIX}` !== name) return; // it has timed out
    const request = this.#take(answer.ID);
    if (typeof answer.Refusal === "string") request?.reject(new OyakoError("refused", answer.Refusal));
    else request?.resolve(answer.Body);
  }

  async #answer(name: string, question: Envelope): Promise<void> {
    const reply = (value: Envelope): unknown => this.#session.send({ type: "message", name: name + ANSWER_SUFFIX, value });
    try {
      const handler = this.#handlers.get(name);
      if (!handler) throw new Error("the other side has no handler for it");
      reply({ ID: question.ID, Body: await handler(question.Body) });
    } catch (error) {
      reply({ ID: question.ID, Refusal: error instanceof Error ? error.message : String(error) });
    }
  }

  #take(id: number): PendingRequest | undefined {
    const request = this.#pending.get(id);
    this.#pending.delete(id);
    clearTimeout(request?.timer);
    return request;
  }

  #checkMessage(name: string): void {
    if (isRequest(this.#schema, name)) throw new TypeError(`${name} is a request; use request or onRequest`);
    if (!(name in this.#schema.messages)) throw unknownName("message", name, messageNames(this.#schema));
  }

  #checkRequest(name: string): void {
    if (!isRequest(this.#schema, name)) throw unknownName("request", name, requestNames(this.#schema));
  }
}

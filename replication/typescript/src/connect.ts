import { Client } from "./client.js";
import { OyakoError } from "./errors.js";
import type { AnyGame, Game } from "./game.js";
import type { Schema, ServerEvent } from "./protocol.js";
import { Session } from "./session.js";

export interface ConnectOptions {
  /** A lobby's ticket, or what the server's `Admit` asks for. */
  token?: string;
  /** Cancels the attempt. It has no effect once the client is in. */
  signal?: AbortSignal;
  /** The class of WebSocket to use in place of the global one, such as that of the package "ws". */
  WebSocket?: new (
    url: string,
  ) => unknown;
}

/** Resolves a URL. In a page it may be relative. */
export function absoluteUrl(url: string | URL): URL {
  try {
    const absolute = new URL(url, globalThis.location?.href);
    if (/^(http|ws)s?:$/.test(absolute.protocol)) return absolute;
  } catch {
    // It is reported below.
  }
  throw new TypeError(`${JSON.stringify(url)} is not an address like "http://localhost:8080"`);
}

export function cancelled(signal: AbortSignal): OyakoError {
  return new OyakoError("closed", "the join was cancelled", { cause: signal.reason });
}

/** Joins the server whose `plain.Listener` is at a URL, and waits until that has admitted the player. */
export function connect<G extends Game = AnyGame>(url: string | URL, options: ConnectOptions = {}): Promise<Client<G>> {
  return new Promise((resolve, reject) => {
    const { token = "", signal } = options;
    const socketClass = (options.WebSocket ?? globalThis.WebSocket) as typeof WebSocket | undefined;
    if (!socketClass)
      throw new TypeError("there is no WebSocket here; use Node 22, pass --experimental-websocket, or set the option WebSocket");
    if (signal?.aborted) throw cancelled(signal);

    let schema: Schema | undefined;
    const cancel = (): void => session.close(cancelled(signal as AbortSignal));
    const onEvent = (event: ServerEvent): void => {
      if (event.type === "schema") schema = event;
      if (event.type !== "welcome") return;
      signal?.removeEventListener("abort", cancel);
      try {
        resolve(new Client(session, schema as Schema, event.peer));
      } catch (cause) {
        session.close(new OyakoError("protocol", `the server's schema cannot be read: ${cause}`, { cause }));
      }
    };
    const onEnd = (error: OyakoError): void => {
      signal?.removeEventListener("abort", cancel);
      reject(error.code === "unreachable" ? withAdvice(error) : error);
    };
    const address = absoluteUrl(url).href.replace(/^http/, "ws");
    const session = new Session(address, { type: "hello", version: 2, token }, { onEvent, onEnd }, socketClass);
    signal?.addEventListener("abort", cancel);
  });
}

/** A WebSocket does not say why it has failed, so this names the usual causes. */
function withAdvice(error: OyakoError): OyakoError {
  const origin = globalThis.location ? `, and that its plain.Options.Origins allows ${location.origin}` : "";
  return new OyakoError(error.code, `${error.message}; check that the server runs and has a plain.Listener at that path${origin}`);
}

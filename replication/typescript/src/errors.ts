export type ErrorCode =
  /** The lobby or the server could not be reached, or did not answer. */
  | "unreachable"
  /** The lobby, the server or a request's handler has said no. */
  | "refused"
  /** The server has ended the session: the player was kicked, or the server has shut down. */
  | "ended"
  /** The connection broke, and the session could not be resumed in time. */
  | "lost"
  /** The game has closed the client, or has cancelled the join. */
  | "closed"
  /** A request was not answered in time. It may still have been carried out. */
  | "timeout"
  /** A value was wrong or too large, so it was not carried out. The session goes on. */
  | "invalid"
  /** Too much waits to be sent, or to be delivered to the game. */
  | "backlog"
  /** The server has sent what the protocol does not allow. */
  | "protocol";

/** An error whose `code` says what sort of thing went wrong, and whose message says why. */
export class OyakoError extends Error {
  override readonly name = "OyakoError";
  readonly code: ErrorCode;
  /** A lobby's own word for why it has refused, such as "full" or "no_room". */
  readonly refusal: string | undefined;

  constructor(code: ErrorCode, message: string, details: { cause?: unknown; refusal?: string } = {}) {
    super(message, details);
    this.code = code;
    this.refusal = details.refusal;
  }
}

/** Returns the error for a name that the game's schema lacks. */
export function unknownName(sort: string, name: string, known: string[]): TypeError {
  return new TypeError(`the game has no ${sort} ${JSON.stringify(name)}; it has ${known.toSorted().join(", ") || "none"}`);
}

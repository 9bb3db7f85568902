// A player's claim to a seat: a secret key, which outlasts a reload. The server's side is room/seats.go.
import { wait } from "./server.js";
import { remember, takeRemembered } from "./storage.js";

/** How long leaving waits for the server, in milliseconds. */
const leaveTimeout = 2000;

/** Returns 128 random bits, as hexadecimal digits. */
export function newKey() {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/**
 * Tells the room's own node of a seat. That may be another site than this page's, and the page may be closing.
 * @param {Seat} seat
 * @param {"leave" | "gone" | "back"} news
 */
async function tell({ key, code, node }, news) {
  const body = new URLSearchParams({ code, key });
  try {
    await fetch(node ? `${node}/seat/${news}` : `seat/${news}`, { method: "POST", body, mode: "no-cors", keepalive: true });
  } catch {
    // The seat is then freed when the server's grace period ends.
  }
}

/**
 * Frees a seat. Wait for this before closing the connection, or the game takes that for a drop.
 * @param {Seat} seat
 */
export const giveUp = (seat) => Promise.race([tell(seat, "leave"), wait(leaveTimeout)]);

/**
 * Hands a seat on to the next page in this tab. Only then is it stored, so a duplicated tab gets a seat of its own.
 * @param {Seat} seat
 */
export function keepForReload(seat) {
  remember("seat", JSON.stringify(seat));
  tell(seat, "gone");
}

/**
 * Returns the seat that the last page in this tab has kept, if that is in a room. A seat in any other is given up.
 * @param {string | undefined} code
 */
export function reclaim(code) {
  /** @type {Seat | null} */
  const seat = JSON.parse(takeRemembered("seat") ?? "null");
  if (!seat) return undefined;
  const isWanted = seat.code === code;
  tell(seat, isWanted ? "back" : "leave");
  return isWanted ? seat : undefined;
}

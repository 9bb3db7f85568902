// What the page gets from Go: wasm_exec.js, the program in demo/internal/wasm, site.json and the lobby.

declare class Go {
  importObject: WebAssembly.Imports;
  run(instance: WebAssembly.Instance): Promise<void>;
}

/** Join or replay comes first. A method that returns a string returns its error, or "". */
declare const oyako: {
  join(options: { game: string; url: string; transport: string; inspected: boolean; ticket(): Promise<{ token?: string; why?: string }> }): string;
  replay(file: Uint8Array): string;
  /** Changes a replay's speed or position, and says where it is. Times are in seconds. */
  steer(to: { speed?: number; at?: number }): { at: number; length: number; why: string };
  leave(): void;
  teach(lesson: Record<string, number | boolean>): string;
  frame(input: Controls & { time: number; width: number; height: number }): Recording;
  status(): Status;
};

/** Keys are separated by spaces, and the mouse is in CSS pixels. */
interface Controls { down: string; struck: string; x: number; y: number }

/** A frame of kit.Canvas. */
interface Recording { ops: Uint8Array; texts: string[] }

interface Status {
  phase: "joining" | "playing" | "stalled" | "reconnecting" | "ended";
  why: string;
  transport: string;
  /** Milliseconds. */
  rtt: number;
  /** Totals for the session; traffic is in bytes. */
  received: number; sent: number; corrections: number;
}

interface Site { Games: Card[]; Inspector: boolean }

/** As in lobby.proto, where zeros are left out. */
interface Room { code: string; game: string; title?: string; seats: number; players?: number; spectators?: number; address: { web: string } }
interface Ticket { token: string; room: Room }

/** What a visitor asks for: a recording, a new room, a room by its code, or else a quick match. */
interface Wish { game: string; name: string; replay?: string; create?: "public" | "private"; code?: string; watch?: boolean }

interface Card { Name: string; Title: string; Blurb: string; Controls: { Keys: string; Does: string }[] | null; First: boolean }

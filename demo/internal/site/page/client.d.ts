// What the page gets from Go: wasm_exec.js, the program in demo/internal/wasm, and games.json.

declare class Go {
  importObject: WebAssembly.Imports;
  run(instance: WebAssembly.Instance): Promise<void>;
}

/** Join comes first. A method that returns a string returns its error, or "". */
declare const oyako: {
  join(options: { game: string; name: string; transport: string }): string;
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

interface Card { Name: string; Title: string; Blurb: string; Controls: { Keys: string; Does: string }[] | null; First: boolean }

// What the page gets from Go: wasm_exec.js, the program in demo/internal/wasm, site.json and the lobby.

declare class Go {
  importObject: WebAssembly.Imports;
  run(instance: WebAssembly.Instance): Promise<void>;
}

/** Call join or replay first. A method that returns a string returns its error, or "". */
declare const oyako: {
  join(options: { game: string; url: string; transport: string; inspected: boolean; ticket(): Promise<{ token?: string; why?: string }> }): string;
  replay(file: Uint8Array): string;
  /** Changes a replay's speed or position, and says where it is. Times are in seconds. */
  controlReplay(to: { speed?: number; at?: number }): { game: string; at: number; length: number; ended: boolean; why: string };
  leave(): void;
  applySettings(lesson: Record<string, number | boolean>): string;
  frame(input: FrameInput & { time: number; width: number; height: number }): CanvasFrame;
  status(): Status;
};

/** A frame of kit.Canvas. */
interface CanvasFrame { ops: Uint8Array; texts: string[]; scene: Uint8Array }

interface Status {
  phase: "joining" | "playing" | "stalled" | "reconnecting" | "ended";
  why: string;
  transport: string;
  /** Milliseconds. */
  rtt: number;
  /** Totals for the session; traffic is in bytes. */
  received: number; sent: number; corrections: number;
}

interface Site { Games: GameCard[]; Inspector: boolean }

/** As in lobby.proto, where zeros are left out. */
interface Room { code: string; game: string; title?: string; seats: number; players?: number; spectators?: number; address: { web: string; api?: string } }
interface Ticket { token: string; room: Room }

/** A recordings.Summary. */
interface Recording { File: string; Game: string; Started: string; Seconds: number; Players: string[] | null }

/** A player's secret key, the code of its room, and the URL of the room's node if that may not be this page's. */
interface Seat { key: string; code: string; node?: string }

/** A room to play in or watch, from a code or a link. */
interface Invitation { code: string; watch: boolean }

/** What a visitor asks for: a recording, a new room, a room by its code, or else a quick match. */
interface PlayRequest { game: string; name: string; replay?: string; create?: "public" | "private"; code?: string; watch?: boolean }

/** A kit.Game. */
interface GameCard {
  Name: string; Title: string; Blurb: string; Is3D: boolean; First: boolean;
  Controls: { Keys: string; Does: string }[] | null;
  Touch: TouchControls;
  Lesson: { Name: string; Effect: string }[] | null;
}

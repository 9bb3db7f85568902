// Runs a server, and reads its log.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

export class Server {
  /** @type {string[]} */
  #log = [];
  #ended;
  #process;
  #lines;

  /**
   * @param {string} program
   * @param {string[]} args
   */
  constructor(program, args) {
    this.#process = spawn(program, args, { stdio: ["ignore", "pipe", "inherit"] });
    this.#lines = createInterface({ input: this.#process.stdout });
    this.#lines.setMaxListeners(0); // any number of waits at once
    this.#lines.on("line", (line) => this.#log.push(line));
    this.#ended = once(this.#lines, "close");
  }

  /**
   * Waits until the server has printed a line that matches, and returns the pattern's first group in it.
   * @param {RegExp} pattern
   * @param {number} timeout in milliseconds
   */
  async waitForLine(pattern, timeout) {
    const timedOut = sleep(timeout, "timeout", { ref: false });
    for (;;) {
      const match = this.#log.map((line) => line.match(pattern)).find(Boolean);
      if (match) return match[1];
      const printed = once(this.#lines, "line").then(() => "line");
      const first = await Promise.race([printed, timedOut, this.#ended]);
      if (first !== "line") throw new Error(`the server never said ${pattern}, only:\n${this.#log.join("\n")}`);
    }
  }

  stop() {
    if (!this.#process.killed) this.#process.kill("SIGINT");
  }
}

/** Something to tell the game. */
interface Delivery {
  /** That of the update which brought it. It is Infinity until that update is complete. */
  tick: number;
  /** Nothing that came later may overtake it. */
  readonly blocks: boolean;
  readonly run: () => void;
}

/** The spawns, despawns and messages that wait for the game's next update, or for the shown time to reach them. */
export class Deliveries {
  #due: Delivery[] = [];
  #prompt: Delivery[] = [];
  #timed: Delivery[] = [];
  #unstamped: Delivery[] = [];
  /** How many of `#timed` block. */
  #blocking = 0;

  get size(): number {
    return this.#prompt.length + this.#timed.length;
  }

  /** Adds one that waits until the shown time has reached its update. */
  addTimed(run: () => void, blocks = false): void {
    this.#add(this.#timed, { tick: Infinity, blocks, run });
    if (blocks) this.#blocking++;
  }

  /** Adds one that need not wait, unless an earlier one blocks it. */
  addPrompt(run: () => void): void {
    if (this.#blocking > 0) this.addTimed(run, true);
    else this.#add(this.#prompt, { tick: Infinity, blocks: false, run });
  }

  /** Adds one that is due at once, whatever else waits. */
  addDue(run: () => void): void {
    this.#due.push({ tick: 0, blocks: false, run });
  }

  #add(queue: Delivery[], delivery: Delivery): void {
    queue.push(delivery);
    this.#unstamped.push(delivery);
  }

  /** Ends an update. */
  stamp(tick: number): void {
    for (const delivery of this.#unstamped) delivery.tick = tick;
    this.#unstamped = [];
  }

  /** Runs those that are due. If one throws, the later ones stay for the next call. */
  run(renderTick: number): void {
    for (let next = this.#takeNext(renderTick); next; next = this.#takeNext(renderTick)) next.run();
  }

  #takeNext(renderTick: number): Delivery | undefined {
    if (this.#due.length > 0) return this.#due.shift();
    if (this.#prompt[0]?.tick < Infinity) return this.#prompt.shift();
    const next = this.#timed[0];
    if (!next || next.tick > renderTick) return undefined;
    if (next.blocks) this.#blocking--;
    return this.#timed.shift();
  }

  clear(): void {
    this.#due = [];
    this.#prompt = [];
    this.#timed = [];
    this.#blocking = 0;
  }
}

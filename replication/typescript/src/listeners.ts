type Listener = (...args: never[]) => void;

/** Callbacks, by the name of what they listen for. */
export class Listeners {
  readonly #byName = new Map<string, readonly Listener[]>();

  /** Adds a callback, and returns a function that removes it. */
  add(name: string, listener: Listener): () => void {
    this.#byName.set(name, [...this.#of(name), listener]);
    return () => {
      const others = this.#of(name).filter((other) => other !== listener);
      this.#byName.set(name, others);
    };
  }

  has(name: string): boolean {
    return this.#of(name).length > 0;
  }

  call(name: string, ...args: unknown[]): void {
    for (const listener of this.#of(name)) listener(...(args as never[]));
  }

  #of(name: string): readonly Listener[] {
    return this.#byName.get(name) ?? [];
  }
}

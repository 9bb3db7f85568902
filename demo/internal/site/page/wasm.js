// Loads the Go client, which then provides the global oyako.
import { ask } from "./server.js";

/** @type {Promise<void> | undefined} */
let loading;
let onCrash = () => {};

/** @param {() => void} handler is called if the client's program ends */
export function onClientCrash(handler) {
  onCrash = handler;
}

/** Resolves once the client runs. After a failure or a crash, the next call tries again. */
export function loadClient() {
  loading ??= start().catch((error) => {
    loading = undefined;
    throw error;
  });
  return loading;
}

async function start() {
  const go = new Go();
  const response = await ask("client.wasm");
  const { instance } = await WebAssembly.instantiateStreaming(response, go.importObject).catch((error) => {
    throw new Error(`The game could not be loaded (${error}).`);
  });
  go.run(instance).then(() => {
    loading = undefined;
    onCrash();
  });
}

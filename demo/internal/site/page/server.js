// Requests to the server, and whether it answers.

/** How long a request that can be repeated waits for its answer, in milliseconds. */
const answerTimeout = 3000;

export const unreachableText = "The server cannot be reached. Is it still running?";
export const retryingText = "The server cannot be reached. Trying again…";

let reachable = true;

/** Reports whether the last call of askBriefly was answered. */
export const isReachable = () => reachable;

/**
 * Is fetch, with an error whose message is a sentence. It waits for as long as the server takes.
 * @param {string} url
 * @param {RequestInit} [options]
 */
export async function ask(url, options) {
  try {
    return await fetch(url, options);
  } catch {
    throw new Error(unreachableText);
  }
}

/**
 * Returns what some requests yield, or undefined if they fail or take too long, as with a server that has frozen.
 * @template T
 * @param {(signal: AbortSignal) => Promise<T>} requests
 */
export async function askBriefly(requests) {
  const answer = await requests(AbortSignal.timeout(answerTimeout)).catch(() => undefined);
  reachable = answer !== undefined;
  return answer;
}

/**
 * @param {string} url
 * @param {AbortSignal} signal
 */
export const getJSON = async (url, signal) => (await ask(url, { signal })).json();

/** @type {(milliseconds: number) => Promise<void>} */
export const wait = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** @param {unknown} error */
export const errorText = (error) => (error instanceof Error ? error.message : String(error));

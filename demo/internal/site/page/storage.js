// What this tab remembers across a reload. A browser that forbids storage remembers nothing.

/**
 * @param {string} name
 * @param {string} value
 */
export function remember(name, value) {
  try {
    sessionStorage.setItem(name, value);
  } catch {
    // The page works without it.
  }
}

/**
 * Returns a value, or null, and forgets it.
 * @param {string} name
 */
export function takeRemembered(name) {
  try {
    const value = sessionStorage.getItem(name);
    sessionStorage.removeItem(name);
    return value;
  } catch {
    return null;
  }
}

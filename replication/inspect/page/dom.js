// Everything on the page is built here, from elements and text nodes: nothing is ever parsed as HTML.

/** @typedef {Node | string} Child */

/** Makes an element from a tag and its classes, such as "td.number".
 * @param {string} name @param {...Child} children */
export function el(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  element.append(...children);
  return element;
}

/** @param {string} tag @param {Record<string, string>} attributes @param {...Node} children */
export function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/** Brings an element's children up to date in place, so that focus, selection and a click under way survive.
 * @param {Node} parent @param {Node[]} wanted */
export function patch(parent, wanted) {
  while (parent.childNodes.length > wanted.length) parent.lastChild?.remove();
  wanted.forEach((node, i) => {
    const old = parent.childNodes[i];
    if (!old) parent.appendChild(node);
    else if (!old.cloneNode().isEqualNode(node.cloneNode())) old.replaceWith(node);
    else patch(old, [...node.childNodes]);
  });
}

/** The room, tab, search and so on that the page shows. They are kept in the URL's fragment. */
export const pageState = () => new URLSearchParams(location.hash.slice(1));

/** Links to the present page state with some changes. An empty value removes that parameter.
 * @param {Record<string, string | number>} changes @param {...Child} children */
export function link(changes, ...children) {
  const a = el("a", ...children);
  a.setAttribute("href", hashWith(changes));
  return a;
}

/** @param {Record<string, string | number>} changes */
export function hashWith(changes) {
  const next = pageState();
  for (const [name, value] of Object.entries(changes)) {
    if (value === "") next.delete(name);
    else next.set(name, String(value));
  }
  return `#${next}`;
}

/** A heading that starts with ">" marks a column of numbers.
 * @param {string[]} headings @param {Node[]} rows */
export function table(headings, rows) {
  const head = headings.map((h) => (h.startsWith(">") ? el("th.number", h.slice(1)) : el("th", h)));
  return el("table", el("thead", el("tr", ...head)), el("tbody", ...rows));
}

/** @param {string} title @param {string} remark @param {...Child} children */
export const card = (title, remark, ...children) => el("section", el("h3", title, el("small", remark)), ...children);

/** @param {string} text */
export const empty = (text) => el("p.empty", text);

/** A table cell with a bar. Its two ends are shares of the width, from 0 to 1; tone is a colour class.
 * @param {number} from @param {number} to @param {string} tone */
export function bar(from, to, tone) {
  const x = Math.min(Math.max(from, 0), 0.99), width = Math.max(Math.min(to, 1) - x, 0.01);
  return el("td.bar", svg("svg", { class: tone }, svg("rect", { x: `${100 * x}%`, width: `${100 * width}%`, height: "100%", rx: "3" })));
}

/** @param {Listing<unknown>} listing */
export function pager({ Total, From, Items }) {
  if (Items.length === Total) return "";
  return el("p.pager",
    From > 0 ? link({ from: Math.max(From - 50, 0) }, "← Previous") : "",
    el("span", `${From + 1}–${From + Items.length} of ${count(Total)}`),
    From + Items.length < Total ? link({ from: From + Items.length }, "Next →") : "");
}

/** @param {number} n */
export const count = (n) => n.toLocaleString("en");
/** @param {number} share */
export const percent = (share) => `${(100 * share).toFixed(1)}%`;
/** @param {number} bytes */
export const rate = (bytes) => (bytes < 1000 ? `${bytes.toFixed(bytes < 10 ? 1 : 0)} B/s` : `${(bytes / 1000).toFixed(1)} kB/s`);
/** @param {number} nanoseconds */
export const time = (nanoseconds) => (nanoseconds < 1e6 ? `${(nanoseconds / 1e3).toFixed(1)} µs` : `${(nanoseconds / 1e6).toFixed(2)} ms`);

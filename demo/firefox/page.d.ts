// What the test reads and replaces in the demo's page.
interface Window {
  /** See spyOnCanvas in browser.js. */
  painted: Map<string, number>;
  centred: Set<string>;
  /** The Go client. */
  oyako: { leave(): void };
}

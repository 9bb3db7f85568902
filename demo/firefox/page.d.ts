// What the test reads and replaces in the demo's page.
interface Window {
  /** See spyOnCanvas in browser.js. */
  painted: Map<string, number>;
  /** The Go client. */
  oyako: { leave(): void };
}

// What the test reads and replaces in the demo's page.
interface Window {
  /** See spyOnCanvas in browser.js. */
  painted: Map<string, number>;
  /** How far Ann's name is to the right of Bob's, in pixels. */
  gap(): number;
  /** The Go client. */
  oyako: { leave(): void };
}

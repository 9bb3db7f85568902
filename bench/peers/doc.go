// Peers plays the same crowd with Oyako and with other libraries, by turns, and compares them.
// docs/performance.md describes the method.
package main

// Peers plays the same workloads with Oyako and with other libraries, by turns, and compares them.
// docs/reference/performance.md describes the method.
package main

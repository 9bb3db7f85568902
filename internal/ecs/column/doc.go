// Package column holds all that depends on how donburi stores components: it reads them a column at a time,
// which is several times faster than by entries, and it works around two faults in that storage.
// Capture, interest and the client's world call it. It logs a warning, once, if donburi is not as it expects.
package column

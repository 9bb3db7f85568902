// Package column holds everything that depends on how donburi stores components. A column is one component's
// values for all entities of one archetype; reading it whole is several times faster than going entry by entry.
// The package also works around two bugs in that storage, and logs a warning, once, if donburi is not as it expects.
//
// Capture, interest and the client's world call it.
package column

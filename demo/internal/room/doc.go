//go:build !js

// Package room sets up the servers of the demo's games, in a lobby or alone: it admits players, adds bots,
// and attaches the recorder and the inspector. The demo's commands call it.
package room

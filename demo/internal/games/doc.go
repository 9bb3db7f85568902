// Package games lists the demo's games, for its commands, its page and the wasm client.
package games

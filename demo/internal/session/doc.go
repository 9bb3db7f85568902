// Package session keeps a person connected to a game: it joins, reconnects after a drop,
// and explains a failure in a sentence. The wasm client calls it once a frame.
package session

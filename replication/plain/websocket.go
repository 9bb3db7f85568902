//go:build !js

package plain

import "net/http"

// ServeHTTP serves a client over a WebSocket, on any path of a game's own server.
// Admit sees the transport "plain websocket".
func (l *Listener) ServeHTTP(w http.ResponseWriter, r *http.Request) { l.inner.ServeHTTP(w, r) }

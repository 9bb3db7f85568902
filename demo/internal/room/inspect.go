//go:build !js

package room

import (
	"github.com/oyako-net/oyako/replication/inspect"
	"github.com/oyako-net/oyako/replication/lobby"
)

// WithInspector returns a function for [LobbyGame] that adds each room to the inspector's page.
// The demo's page links to a room by this name, in share.js.
func WithInspector(page *inspect.Handler) func(*lobby.Room) {
	return func(r *lobby.Room) { page.Add(r.Listing().Game+" "+r.Listing().Code, inspect.Server(r.Server(), nil)) }
}

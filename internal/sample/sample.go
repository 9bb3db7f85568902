// Package sample lends the demo's games, which export nothing to run them by, to the library's tests.
package sample

import (
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
)

// Game is as much of a game as plays without a screen.
type Game struct {
	Rules *ecs.Game
	Host  func(*replication.Server)
	Bot   func(c *replication.Client, seed uint64) (frame func())
}

// Games holds, by name, those whose packages have been imported.
var Games = map[string]Game{}

// Package games lists the demo's games.
package games

import (
	"fmt"
	"strings"

	"github.com/oyako-net/oyako/demo/arena"
	"github.com/oyako-net/oyako/demo/coop"
	"github.com/oyako-net/oyako/demo/internal/kit"
	"github.com/oyako-net/oyako/demo/platformer"
	"github.com/oyako-net/oyako/demo/pong"
)

// All is in the order of the first page.
var All = []*kit.Game{arena.Game, coop.Game, platformer.Game, pong.Game}

// Find returns the game with a name, or an error that lists the names.
func Find(name string) (*kit.Game, error) {
	for _, g := range All {
		if g.Name == name {
			return g, nil
		}
	}
	return nil, fmt.Errorf("there is no game %q: choose from %s", name, Names())
}

// Names lists the games for people to read.
func Names() string {
	var names []string
	for _, g := range All {
		names = append(names, g.Name)
	}
	return strings.Join(names, ", ")
}

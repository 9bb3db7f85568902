// Package games lists the demo's games.
package games

import (
	"fmt"
	"strings"

	"github.com/oyako-net/oyako/demo/coop"
	"github.com/oyako-net/oyako/demo/internal/kit"
)

// All is in the order of the first page.
var All = []*kit.Game{coop.Game}

// Find returns the game with a name, or an error that lists the names.
func Find(name string) (*kit.Game, error) {
	var names []string
	for _, g := range All {
		if g.Name == name {
			return g, nil
		}
		names = append(names, g.Name)
	}
	return nil, fmt.Errorf("there is no game %q: choose from %s", name, strings.Join(names, ", "))
}

package games

import (
	"fmt"
	"strings"

	_ "github.com/oyako-net/oyako/demo/arena"    // adds itself
	_ "github.com/oyako-net/oyako/demo/arena3d"  // adds itself
	_ "github.com/oyako-net/oyako/demo/coop"     // adds itself
	_ "github.com/oyako-net/oyako/demo/football" // adds itself
	"github.com/oyako-net/oyako/demo/internal/kit"
	_ "github.com/oyako-net/oyako/demo/platformer" // adds itself
	_ "github.com/oyako-net/oyako/demo/pong"       // adds itself
)

// All holds every game, in the order of the home page.
var All = []*kit.Game{Arena, kit.Games["arena3d"], kit.Games["coop"], kit.Games["football"], kit.Games["platformer"], kit.Games["pong"]}

// Arena is the game that is played unless another is chosen.
var Arena = kit.Games["arena"]

// Find returns the game with a name, or an error that lists the names.
func Find(name string) (*kit.Game, error) {
	if g := kit.Games[name]; g != nil {
		return g, nil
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

package replication_test

import (
	"fmt"
	"testing"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication/netsim"
)

// Left to itself, donburi panics when a component is first used in the 513th archetype or a later one.
func TestAThousandSetsOfComponentsComeAtOnce(t *testing.T) {
	game := ecs.NewGame("tags")
	var tags []donburi.IComponentType
	for i := range 10 {
		tags = append(tags, ecs.Tag(game, fmt.Sprint(i)))
	}
	m := netsim.NewMatch(t, game, nil)
	m.Host(nil)
	for set := 1; set < 1<<len(tags); set++ {
		var chosen []donburi.IComponentType
		for i, tag := range tags {
			if set>>i&1 != 0 {
				chosen = append(chosen, tag)
			}
		}
		m.Server.Spawn(nil, chosen...)
	}
	m.Converge()
}

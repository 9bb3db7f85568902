package ecs_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/yohamta/donburi"
	donburiecs "github.com/yohamta/donburi/ecs"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication/netsim"
)

func TestLayersTravel(t *testing.T) {
	const ground, sky, menu = 0, 3, 4
	game := ecs.NewGame("layers")
	thing := ecs.Tag(game, "thing")
	ecs.RegisterLayer(game, ground)
	ecs.RegisterLayer(game, menu)
	bird := ecs.Kind(game, "bird", ecs.Has(ecs.RegisterLayer(game, sky)))
	m := netsim.NewMatch(t, game, &netsim.Options{Conditions: netsim.Conditions{RTT: 100 * time.Millisecond, Loss: 0.1}})
	p := m.Join(nil)

	level := donburiecs.NewECS(m.Server.World())
	level.Create(ground, thing)
	level.CreateMany(sky, 2, thing)
	m.Server.Spawn(nil, bird)
	level.Create(menu, donburi.NewTag("button"))
	m.Converge()

	for layer, want := range map[donburiecs.LayerID]int{ground: 1, sky: 3, menu: 0} {
		assert.Equal(t, want, donburiecs.NewQuery(layer, nil).Count(p.World()), "layer %d", layer)
	}
}

func TestMistakesWithDonburisFeaturesAreNamed(t *testing.T) {
	game := ecs.NewGame("mistakes")
	ecs.RegisterLayer(game, -1)
	ecs.RegisterLayer(game, 2)
	ecs.RegisterLayer(game, 2)
	ecs.RegisterTransform(game, ecs.Field("Position", "step=1"))
	err := game.Check()
	assert.ErrorContains(t, err, "layers count from 0")
	assert.ErrorContains(t, err, "Layer2 is registered twice")
	assert.ErrorContains(t, err, "Position")
}

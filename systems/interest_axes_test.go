package systems_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/oyako-net/oyako/components"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/netsim"
	"github.com/oyako-net/oyako/systems"
)

func TestNamedAxesLayAFlatPositionOnTheGround(t *testing.T) {
	game := ecs.NewGame("ground")
	pose := ecs.Component[components.Vec3](game, systems.Nearby("X, Z", 50, 0))
	crate := ecs.Component[components.Vec2](game, systems.Nearby("", 50, 0))
	m := netsim.NewMatch(t, game, nil)
	m.Server.OnJoin(func(p *replication.Peer) { pose.SetValue(m.Server.Spawn(p, pose), components.Vec3{Y: 1, Z: 400}) })
	for _, at := range []components.Vec2{{}, {Y: 400}} {
		crate.SetValue(m.Server.Spawn(nil, crate), at)
	}
	player := m.Join(nil)
	m.Converge()
	var seen []components.Vec2
	for e := range ecs.All(player.World(), crate) {
		seen = append(seen, crate.GetValue(e))
	}
	assert.Equal(t, []components.Vec2{{Y: 400}}, seen)
}

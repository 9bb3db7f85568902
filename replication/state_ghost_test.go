package replication_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
)

func TestAReliableEntityIsSeenOnceThoughItsIndexIsReused(t *testing.T) {
	game := ecs.NewGame("sparks")
	name := ecs.Component[yardName](game, ecs.Latest)
	spark := ecs.Kind(game, "spark", ecs.Has(name), ecs.Reliable())
	s := newScene(t, game, slowNet)
	p, sightings := s.admit(), map[ecs.NetID]int{}
	p.OnSpawn(func(e *donburi.Entry) { sightings[ecs.ID(e)]++ })

	first := s.Server.Spawn(nil, spark)
	id := ecs.ID(first)
	s.Until(func() bool { return holds(p, id) })
	p.Conn.Outage(1500 * time.Millisecond) // so the server does not learn that it was seen
	first.Remove()
	s.Run(1300 * time.Millisecond)
	second := ecs.ID(s.Server.Spawn(nil, spark))
	s.Run(5 * time.Second)
	require.Equal(t, map[ecs.NetID]int{id: 1, second: 1}, sightings)
}

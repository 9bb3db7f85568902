package replication_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/systems"
)

func TestAThrottleDoesNotTakeAFormerOwnerBack(t *testing.T) {
	game := ecs.NewGame("rare")
	gauge := ecs.Component[stamped](game, systems.Throttle(1))
	game.AddServerSystem(func(t *ecs.Tick) {
		for e := range t.Each(gauge) {
			gauge.Get(e).Stamp++
		}
	})
	s := newScene(t, game, slowNet)
	p := s.admit()
	e, newest := s.Server.Spawn(nil, gauge), int32(0)
	p.Draw = func() {
		if mine, ok := p.Entry(ecs.ID(e)); ok {
			require.GreaterOrEqual(t, gauge.Get(mine).Stamp, newest)
			newest = gauge.Get(mine).Stamp
		}
	}
	for _, owner := range []ecs.PeerID{p.ID(), ecs.Nobody, p.ID(), ecs.Nobody} {
		ecs.SetOwner(e, owner)
		s.Run(700 * time.Millisecond)
	}
	require.Positive(t, newest)
}

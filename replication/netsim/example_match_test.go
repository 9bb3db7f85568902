package netsim_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/oyako-net/oyako/components"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/netsim"
)

func TestTheManualsMatch(t *testing.T) {
	type Keys struct{ Walk bool }
	game := ecs.NewGame("walk")
	place, keys := ecs.Component[components.Transform2D](game, ecs.Predicted), ecs.Input[Keys](game)
	game.AddSystem(func(t *ecs.Tick) {
		for e := range t.Each(place, keys) {
			if keys.Get(e).Walk {
				place.Get(e).Position.X += t.Seconds()
			}
		}
	})

	m := netsim.NewMatch(t, game, &netsim.Options{
		Conditions: netsim.Conditions{RTT: 200 * time.Millisecond, Jitter: 30 * time.Millisecond, Loss: 0.1},
		Seed:       1,
	})
	m.Server.OnJoin(func(p *replication.Peer) { m.Server.Spawn(p, place, keys) })
	walker, watcher := m.Join(nil), m.Join(nil)
	walker.Input = func() {
		if me, ok := walker.Mine(keys); ok {
			keys.Get(me).Walk = true
		}
	}
	m.Run(10 * time.Second)
	watcher.Conn.Outage(2 * time.Second)
	m.Converge()

	me, _ := walker.Mine(keys)
	seen, _ := watcher.Entry(ecs.ID(me))
	assert.InDelta(t, 9, place.Get(seen).Position.X, 1)
}

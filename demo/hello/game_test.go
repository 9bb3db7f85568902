//go:build !js

package main

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/oyako-net/oyako/components"
	"github.com/oyako-net/oyako/replication/netsim"
)

func TestPlayersSeeEachOtherWalk(t *testing.T) {
	m := netsim.NewMatch(t, game, &netsim.Options{Conditions: netsim.Conditions{RTT: 200 * time.Millisecond, Loss: 0.05}})
	setUpServer(m.Server)
	walker, watcher := m.Join(nil), m.Join(nil)
	walker.Input = func() {
		if me, ok := walker.Mine(keys); ok {
			keys.SetValue(me, Keys{Move: components.Vec2{X: 1}})
			aim.SetValue(me, Aim{Angle: 1})
		}
	}
	m.Run(10 * time.Second)
	m.Converge()

	for e := range body.Iter(watcher.World()) {
		if me, _ := watcher.Mine(keys); e != me {
			assert.InDelta(t, 47, body.Get(e).Pos.X, 2)
			assert.InDelta(t, 1, aim.Get(e).Angle, 0.01)
			assert.Greater(t, gait.Get(e).Frame, 500)
		}
	}
	assert.Equal(t, 2, watcher.World().Len())
}

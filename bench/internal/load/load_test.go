package load

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/bench/internal/crowd"
	"github.com/oyako-net/oyako/ecs"
)

var small = Scenario{Clients: 12, Entities: 1000, FullClients: 2, Seed: 1}

func TestThinClientsPlayLikeFullOnes(t *testing.T) {
	m := newVirtualMatch(t, small)
	before := m.totals()
	m.run(crowd.Rate)
	assert.InDelta(t, small.Clients*crowd.Rate, onTime(before, m.totals()), 0)

	full := m.players[small.Clients-1].Stats()
	for i, p := range m.players {
		assert.InDelta(t, steerAt(i, float64(m.now.UnixMilli())/1000).Turn, m.steer.Get(m.crowd.Entries[i]).Turn, 0.3)
		assert.Zero(t, p.Stats().Loss)
		assert.Zero(t, p.Stats().Dropped)
		assert.InEpsilon(t, full.Received.Bytes, p.Stats().Received.Bytes, 0.1)
	}
	assert.InDelta(t, 90, m.finish(t).MeanView, 40)
}

func TestAWrongViewIsNoticed(t *testing.T) {
	m := newVirtualMatch(t, small)
	v := m.finish(t).Views[0]
	id := ecs.ID(m.crowd.Entries[v.Player-1])
	own := v.Walkers[id]

	v.Walkers[1<<31] = own
	require.ErrorContains(t, m.check(v), "that the server has not")
	own.Position.X++
	v.Walkers[id] = own
	require.ErrorContains(t, m.check(v), "was decoded as")
	delete(v.Walkers, id)
	require.ErrorContains(t, m.check(v), "in its world is false")
}

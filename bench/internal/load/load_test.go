package load

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/bench/internal/crowd"
	"github.com/oyako-net/oyako/ecs"
)

var small = Scene{Clients: 12, Entities: 1000, Sample: 2, Seed: 1}

func TestThinClientsPlayLikeFullOnes(t *testing.T) {
	l := newLockstep(t, small)
	before := l.totals()
	l.run(crowd.Rate)
	assert.InDelta(t, small.Clients*crowd.Rate, onTime(before, l.totals()), 0)

	full := l.players[small.Clients-1].Stats()
	for i, p := range l.players {
		assert.InDelta(t, steerAt(i, float64(l.now.UnixMilli())/1000).Turn, l.steer.Get(l.crowd.Entries[i]).Turn, 0.3)
		assert.Zero(t, p.Stats().Loss)
		assert.Zero(t, p.Stats().Dropped)
		assert.InEpsilon(t, full.Received.Bytes, p.Stats().Received.Bytes, 0.1)
	}
	assert.InDelta(t, 90, l.finish(t).MeanView, 40)
}

func TestAWrongViewIsNoticed(t *testing.T) {
	l := newLockstep(t, small)
	v := l.finish(t).Views[0]
	id := ecs.ID(l.crowd.Entries[v.Player-1])
	own := v.Walkers[id]

	v.Walkers[1<<31] = own
	require.ErrorContains(t, l.check(v), "that the server has not")
	own.Position.X++
	v.Walkers[id] = own
	require.ErrorContains(t, l.check(v), "was decoded as")
	delete(v.Walkers, id)
	require.ErrorContains(t, l.check(v), "in its world is false")
}

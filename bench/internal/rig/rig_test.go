package rig

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
)

type counter struct{ N int32 }

func start(t *testing.T) (*Rig, *donburi.ComponentType[counter]) {
	game := ecs.NewGame("rig", ecs.TickRate(30))
	count := ecs.Component[counter](game, ecs.Latest)
	r, err := New(game, ecs.NewWorld(), 1)
	require.NoError(t, err)
	return r, count
}

func TestEverySnapshotIsAnsweredAndTheAnswerReadAtItsAge(t *testing.T) {
	r, count := start(t)
	ages := []int{1, 2, 3, 4, 5, 6}
	require.NoError(t, r.Join(ages...))
	e := r.Server.Spawn(nil, count)
	for range 300 {
		count.Get(e).N++
		require.NoError(t, r.Run(1))
		for i, c := range r.Clients {
			require.Len(t, c.up.queue, ages[i], "answers on their way at tick %d", r.tick)
			require.Equal(t, r.tick+1, c.up.queue[0].due)
			require.Equal(t, r.tick+int64(ages[i]), c.up.queue[ages[i]-1].due)
		}
	}
}

func TestLoss(t *testing.T) {
	r, count := start(t)
	require.NoError(t, r.Join(3))
	r.Lose(0.25)
	e, lost := r.Server.Spawn(nil, count), 0
	for range 1000 {
		count.Get(e).N++
		require.NoError(t, r.Run(1))
		if !r.Clients[0].Complete() {
			lost++
		}
	}
	assert.InDelta(t, 250, lost, 50)
}

func TestADoubleThatDepartsIsFoundOut(t *testing.T) {
	r, count := start(t)
	double, err := r.NewDouble(ecs.NewWorld())
	require.NoError(t, err)
	require.NoError(t, r.Join(1, 3))
	r.Server.Spawn(nil, count)
	e := double.Server.Spawn(nil, count)
	require.NoError(t, r.Run(6))
	for double.Behind() > 1 {
		require.NoError(t, double.Serve())
		require.NoError(t, double.Check())
	}
	count.Get(e).N++
	require.NoError(t, double.Serve())
	assert.ErrorContains(t, double.Check(), "different bytes")
}

package harness

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
)

type counter struct{ N int32 }

func start(t *testing.T) (*Harness, *donburi.ComponentType[counter]) {
	game := ecs.NewGame("harness", ecs.TickRate(30))
	count := ecs.Component[counter](game, ecs.Latest)
	h, err := New(game, ecs.NewWorld(), 1)
	require.NoError(t, err)
	return h, count
}

func TestEverySnapshotIsAnsweredAndTheAnswerReadAtItsAge(t *testing.T) {
	h, count := start(t)
	ages := []int{1, 2, 3, 4, 5, 6}
	require.NoError(t, h.Join(ages...))
	e := h.Server.Spawn(nil, count)
	for range 300 {
		count.Get(e).N++
		require.NoError(t, h.Run(1))
		for i, c := range h.Clients {
			require.Len(t, c.up.queue, ages[i], "answers on their way at tick %d", h.tick)
			require.Equal(t, h.tick+1, c.up.queue[0].due)
			require.Equal(t, h.tick+int64(ages[i]), c.up.queue[ages[i]-1].due)
		}
	}
}

func TestLoss(t *testing.T) {
	h, count := start(t)
	require.NoError(t, h.Join(3))
	h.SetLoss(0.25)
	e, lost := h.Server.Spawn(nil, count), 0
	for range 1000 {
		count.Get(e).N++
		require.NoError(t, h.Run(1))
		require.Equal(t, h.tick, h.Server.Tick())
		if !h.Clients[0].Complete(h.Server.Tick()) {
			lost++
		}
	}
	assert.InDelta(t, 250, lost, 50)
}

func TestAShadowServerThatDivergesIsNoticed(t *testing.T) {
	h, count := start(t)
	shadow, err := h.NewShadowServer(ecs.NewWorld())
	require.NoError(t, err)
	require.NoError(t, h.Join(1, 3))
	h.Server.Spawn(nil, count)
	e := shadow.Server.Spawn(nil, count)
	require.NoError(t, h.Run(6))
	for shadow.Behind() > 1 {
		require.NoError(t, shadow.Serve())
		require.NoError(t, shadow.Check())
	}
	count.Get(e).N++
	require.NoError(t, shadow.Serve())
	assert.ErrorContains(t, shadow.Check(), "different bytes")
}

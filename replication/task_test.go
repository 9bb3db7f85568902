package replication_test

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
)

func idleServer(t *testing.T) *replication.Server {
	srv, err := replication.NewServer(ecs.NewGame("idle"), ecs.NewWorld(), nil)
	require.NoError(t, err)
	return srv
}

func TestOtherGoroutinesReachARunningServer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		srv, done := idleServer(t), 0
		var running, callers sync.WaitGroup
		running.Go(func() { assert.ErrorIs(t, srv.Run(t.Context()), replication.ErrClosed) })
		for range 20 {
			callers.Go(func() { assert.NoError(t, srv.Do(t.Context(), func() { done++ })) })
		}
		callers.Wait()
		assert.Equal(t, 20, done)
		assert.NoError(t, srv.Do(t.Context(), func() { _ = srv.Close("") }))
		assert.ErrorIs(t, srv.Do(t.Context(), func() { t.Error("it ran") }), replication.ErrClosed)
		running.Wait()
	})
}

func TestWhatDoGivesUpOnNeverRuns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		srv, never := idleServer(t), func() { t.Error("it ran") }
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		assert.ErrorIs(t, srv.Do(ctx, never), context.DeadlineExceeded)
		require.NoError(t, srv.Update(time.Now()))

		var waiting sync.WaitGroup
		waiting.Go(func() { assert.ErrorIs(t, srv.Do(t.Context(), never), replication.ErrClosed) })
		synctest.Wait()
		require.NoError(t, srv.Close(""))
		waiting.Wait()
	})
}

func TestASystemFindsItsOwnServer(t *testing.T) {
	m := declareWalkGame(t)
	found := map[*replication.Server]bool{}
	m.game.AddSystem(func(tick *ecs.Tick) {
		srv, ok := replication.ServerOf(tick)
		assert.Equal(t, tick.IsServer(), ok)
		if ok {
			found[srv] = srv.World() == tick.World()
		}
	})
	first, second := newScenario(t, m.game, cleanNet), newScenario(t, m.game, cleanNet)
	for _, s := range []scenario{first, second} {
		s.addPlayer()
		s.Run(time.Second)
	}
	assert.True(t, len(found) == 2 && found[first.Server] && found[second.Server])
}

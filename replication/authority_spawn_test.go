package replication_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication/netsim"
)

// markerScenario lets players place up to two markers each, with a counter that is not negative.
type markerScenario struct {
	scenario
	counter          *donburi.ComponentType[counter]
	marker           donburi.IComponentType
	placer, observer *netsim.Player
	queued           *[]func(*ecs.Tick) // for the placer's next tick
}

func newMarkerScenario(t *testing.T, c netsim.Conditions) markerScenario {
	game, orders := ecs.NewGame("markers"), new([]func(*ecs.Tick))
	s := markerScenario{queued: orders}
	s.counter = ecs.Component[counter](game, ecs.ClientAuthoritative, ecs.Validate(func(w ecs.Write[counter]) bool { return w.New.N >= 0 }))
	s.marker = ecs.Kind(game, "marker", ecs.Has(s.counter), ecs.ClientSpawned(2))
	game.AddClientSystem(func(t *ecs.Tick) {
		for ; t.Self() == 1 && len(*orders) > 0; *orders = (*orders)[1:] {
			(*orders)[0](t)
		}
	})
	s.scenario = newScenario(t, game, c)
	s.placer, s.observer = s.addPlayer(), s.addPlayer()
	return s
}

func (s markerScenario) inNextTick(do func(*ecs.Tick)) {
	*s.queued = append(*s.queued, do)
	s.Until(func() bool { return len(*s.queued) == 0 })
}

func (s markerScenario) place(n int32) (e *donburi.Entry) {
	s.inNextTick(func(t *ecs.Tick) {
		e = t.Spawn(s.marker)
		s.counter.Get(e).N = n
	})
	return e
}

func (s markerScenario) everyoneHas(want ...int32) {
	s.t.Helper()
	s.Run(3 * time.Second)
	for _, w := range []donburi.World{s.Server.World(), s.placer.World(), s.observer.World()} {
		var got []int32
		for _, e := range entriesWith(w, s.marker) {
			got = append(got, s.counter.Get(e).N)
		}
		assert.ElementsMatch(s.t, want, got)
	}
}

func TestAClientSpawnsWritesAndDespawnsItsOwnEntity(t *testing.T) {
	s := newMarkerScenario(t, jitteryNet)
	e := s.place(1)
	entity := e.Entity()
	assert.Zero(t, ecs.ID(e))
	s.counter.Get(e).N = 2 // before the server has answered
	s.everyoneHas(2)
	require.True(t, s.placer.World().Valid(entity), "it keeps its entity")
	assert.NotZero(t, ecs.ID(e))

	s.inNextTick(func(t *ecs.Tick) { t.Despawn(e) })
	s.everyoneHas()
}

func TestASpawnBeyondTheCapOrAgainstTheValidatorIsRefused(t *testing.T) {
	s := newMarkerScenario(t, jitteryNet)
	s.place(-1)
	first := s.place(1)
	s.place(2)
	s.place(3)
	s.everyoneHas(1, 2)

	s.inNextTick(func(t *ecs.Tick) { t.Despawn(first) })
	s.place(4)
	s.everyoneHas(2, 4)
}

func TestAnEntityDespawnedBeforeTheServerAnswersIsStillSeenByOthers(t *testing.T) {
	s := newMarkerScenario(t, jitteryNet)
	var placed, watched int
	s.placer.OnSpawn(func(*donburi.Entry) { placed++ })
	s.observer.OnSpawn(func(*donburi.Entry) { watched++ })
	e := s.place(1)
	s.inNextTick(func(t *ecs.Tick) { t.Despawn(e) })

	s.everyoneHas()
	assert.Equal(t, []int{1, 1}, []int{placed, watched})
}

func TestEveryEntityOfAReliableKindIsSeenOnceHoweverShortItsLife(t *testing.T) {
	const sparks = 200
	game := ecs.NewGame("sparks")
	born := ecs.Component[counter](game)
	spark := ecs.Kind(game, "spark", ecs.Has(born), ecs.Reliable())
	left := int32(0)
	game.AddServerSystem(func(t *ecs.Tick) {
		if left > 0 {
			born.Get(t.Spawn(spark)).N = left
		}
		left--
		for e := range t.Each(spark) {
			if n := born.Get(e).N; n-left > n%12 {
				t.Despawn(e)
			}
		}
	})
	s := newScenario(t, game, jitteryNet)
	p, seen := s.addPlayer(), map[int32]int{}
	p.OnSpawn(func(e *donburi.Entry) { seen[born.Get(e).N]++ })
	left = sparks
	s.Run(10 * time.Second)

	for n := range int32(sparks) {
		assert.Equal(t, 1, seen[n+1], "spark %d", n+1)
	}
	assert.Zero(t, p.World().Len()+s.Server.World().Len())
}

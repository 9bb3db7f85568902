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

// markerScene lets players place up to two markers each, with a dial that is not negative.
type markerScene struct {
	scene
	dial            *donburi.ComponentType[dial]
	marker          donburi.IComponentType
	placer, watcher *netsim.Player
	orders          *[]func(*ecs.Tick) // for the placer's next tick
}

func newMarkerScene(t *testing.T, c netsim.Conditions) markerScene {
	game, orders := ecs.NewGame("markers"), new([]func(*ecs.Tick))
	s := markerScene{orders: orders}
	s.dial = ecs.Component[dial](game, ecs.ClientAuthoritative, ecs.Validate(func(w ecs.Write[dial]) bool { return w.New.N >= 0 }))
	s.marker = ecs.Kind(game, "marker", ecs.Has(s.dial), ecs.ClientSpawned(2))
	game.AddClientSystem(func(t *ecs.Tick) {
		for ; t.Self() == 1 && len(*orders) > 0; *orders = (*orders)[1:] {
			(*orders)[0](t)
		}
	})
	s.scene = newScene(t, game, c)
	s.placer, s.watcher = s.admit(), s.admit()
	return s
}

func (s markerScene) order(do func(*ecs.Tick)) {
	*s.orders = append(*s.orders, do)
	s.Until(func() bool { return len(*s.orders) == 0 })
}

func (s markerScene) place(n int32) (e *donburi.Entry) {
	s.order(func(t *ecs.Tick) {
		e = t.Spawn(s.marker)
		s.dial.Get(e).N = n
	})
	return e
}

func (s markerScene) everyoneHas(want ...int32) {
	s.t.Helper()
	s.Run(3 * time.Second)
	for _, w := range []donburi.World{s.Server.World(), s.placer.World(), s.watcher.World()} {
		var got []int32
		for _, e := range entriesWith(w, s.marker) {
			got = append(got, s.dial.Get(e).N)
		}
		assert.ElementsMatch(s.t, want, got)
	}
}

func TestAClientSpawnsWritesAndDespawnsItsOwnEntity(t *testing.T) {
	s := newMarkerScene(t, roughNet)
	e := s.place(1)
	entity := e.Entity()
	assert.Zero(t, ecs.ID(e))
	s.dial.Get(e).N = 2 // before the server has answered
	s.everyoneHas(2)
	require.True(t, s.placer.World().Valid(entity), "it keeps its entity")
	assert.NotZero(t, ecs.ID(e))

	s.order(func(t *ecs.Tick) { t.Despawn(e) })
	s.everyoneHas()
}

func TestASpawnBeyondTheCapOrAgainstTheValidatorIsRefused(t *testing.T) {
	s := newMarkerScene(t, roughNet)
	s.place(-1)
	first := s.place(1)
	s.place(2)
	s.place(3)
	s.everyoneHas(1, 2)

	s.order(func(t *ecs.Tick) { t.Despawn(first) })
	s.place(4)
	s.everyoneHas(2, 4)
}

func TestAnEntityDespawnedBeforeTheServerAnswersIsStillSeenByOthers(t *testing.T) {
	s := newMarkerScene(t, roughNet)
	var placed, watched int
	s.placer.OnSpawn(func(*donburi.Entry) { placed++ })
	s.watcher.OnSpawn(func(*donburi.Entry) { watched++ })
	e := s.place(1)
	s.order(func(t *ecs.Tick) { t.Despawn(e) })

	s.everyoneHas()
	assert.Equal(t, []int{1, 1}, []int{placed, watched})
}

func TestEveryEntityOfAReliableKindIsSeenOnceHoweverShortItsLife(t *testing.T) {
	const sparks = 200
	game := ecs.NewGame("sparks")
	born := ecs.Component[dial](game)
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
	s := newScene(t, game, roughNet)
	p, seen := s.admit(), map[int32]int{}
	p.OnSpawn(func(e *donburi.Entry) { seen[born.Get(e).N]++ })
	left = sparks
	s.Run(10 * time.Second)

	for n := range int32(sparks) {
		assert.Equal(t, 1, seen[n+1], "spark %d", n+1)
	}
	assert.Zero(t, p.World().Len()+s.Server.World().Len())
}

package replication_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/netsim"
	"github.com/oyako-net/oyako/systems"
)

// departureReasons holds why each entity has left a player's world, by the number in its counter.
type departureReasons map[int32][]replication.DepartureReason

func logDepartures(p *netsim.Player, number *donburi.ComponentType[counter]) departureReasons {
	log := departureReasons{}
	p.OnDespawn(func(gone replication.Departure) {
		n := number.Get(gone.Entry).N
		log[n] = append(log[n], gone.Reason)
	})
	return log
}

func TestADepartureSaysWhetherItIsADespawn(t *testing.T) {
	for name, mode := range map[string][]ecs.Option{"interpolated": nil, "latest": {ecs.Latest}} {
		for _, unseen := range []int{0, 3} { // for each one that is seen: with 3, the client's groups are sparse
			t.Run(fmt.Sprint(name, " among ", unseen), func(t *testing.T) {
				game := ecs.NewGame("departures")
				number := ecs.Component[counter](game, mode...)
				hidden := donburi.NewTag()
				s := newScenario(t, game, jitteryNet)
				s.Server.SetView(func(_ *replication.Peer, e *donburi.Entry) bool { return !e.HasComponent(hidden) })
				var seen []*donburi.Entry
				for n := range int32(100) {
					seen = append(seen, s.Server.Spawn(nil, number))
					number.Get(seen[n]).N = n
					for range unseen {
						s.Server.Spawn(nil, number, hidden)
					}
				}
				got, want := logDepartures(s.addPlayer(), number), departureReasons{}
				for n := int32(0); n < 90; n += 3 {
					seen[n].Remove()
					seen[n+1].AddComponent(hidden)
					seen[n+2].AddComponent(hidden)
					s.Run(4 * frameTime)
					seen[n+2].Remove() // out of sight, while its removal is still being repeated
					want[n] = append(want[n], replication.Despawned)
					want[n+1] = append(want[n+1], replication.LeftView)
					want[n+2] = append(want[n+2], replication.LeftView)
				}
				s.Converge()
				s.Server.ChangeLevel("next")
				for n := int32(90); n < 100; n++ {
					want[n] = append(want[n], replication.LevelChanged)
				}
				s.Run(3 * time.Second)
				assert.Equal(t, want, got)
			})
		}
	}
}

func TestAShortLivedEntityAndOneWithALastMessageAreDespawned(t *testing.T) {
	game := ecs.NewGame("departures")
	number := ecs.Component[counter](game)
	spark := ecs.Kind(game, "spark", ecs.Has(number), ecs.Reliable())
	farewell := ecs.Message[messageBody](game, ecs.Ordered)
	s := newScenario(t, game, jitteryNet)
	p := s.addPlayer()
	logMessages(p.Client, farewell)
	got := logDepartures(p, number)
	for n := range int32(60) {
		e := s.Server.Spawn(nil, spark)
		number.Get(e).N = n
		if n%2 == 0 {
			s.Run(time.Second / 4)
			require.NoError(t, farewell.Send(s.Server, ecs.ToEntity(e), messageBody{}))
		}
		s.Server.Despawn(e)
	}
	s.Run(5 * time.Second)
	for n := range int32(60) {
		assert.Equal(t, []replication.DepartureReason{replication.Despawned}, got[n], "entity %d", n)
	}
}

func TestAClientSpawnIsDespawnedByItsOwnerOrUnconfirmed(t *testing.T) {
	s := newMarkerScenario(t, cleanNet)
	got := logDepartures(s.placer, s.counter)
	s.place(-1) // the validator refuses it
	marker := s.place(1)
	s.everyoneHas(1)
	s.inNextTick(func(t *ecs.Tick) { t.Despawn(marker) })
	s.everyoneHas()
	assert.Equal(t, departureReasons{-1: {replication.Unconfirmed}, 1: {replication.Despawned}}, got)
}

func TestAMispredictedSpawnIsUnconfirmed(t *testing.T) {
	m := declareWalkGame(t)
	number := ecs.Component[counter](m.game, ecs.Predicted)
	firesAt := int64(-1)
	m.game.AddSystem(func(t *ecs.Tick) {
		for e := range t.Each(m.velocity) {
			if !t.IsServer() && t.Number() == firesAt {
				systems.SpawnPredicted(t, e, number)
			}
		}
	})
	p := m.start(netsim.Options{Conditions: cleanNet}).addPlayer()
	got := logDepartures(p, number)
	m.Run(time.Second)
	firesAt = p.Tick() + 2
	m.Run(time.Second)
	assert.Equal(t, departureReasons{0: {replication.Unconfirmed}}, got)
}

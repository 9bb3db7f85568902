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

func TestAClientSpawnStaysInItsLevel(t *testing.T) {
	for name, conditions := range map[string]netsim.Conditions{"clean": cleanNet, "lossy": lossyNet} {
		t.Run(name, func(t *testing.T) {
			s := newMarkerScenario(t, conditions)
			for frames := range 6 {
				s.place(1)
				s.Run(time.Duration(frames) * frameTime)
				s.Server.ChangeLevel("again") // the same name each time
				s.everyoneHas()
			}
			s.Server.ChangeLevel("again")
			s.place(2) // before the client has heard
			s.everyoneHas()
			s.place(3)
			s.everyoneHas(3)
		})
	}
}

func TestWhatOnDespawnSpawnsAsALevelEndsGoesWithIt(t *testing.T) {
	s := newMarkerScenario(t, cleanNet)
	s.place(1)
	s.everyoneHas(1)
	s.inNextTick(func(t *ecs.Tick) {
		s.placer.OnDespawn(func(replication.Departure) { t.Spawn(s.marker) })
	})
	s.Server.ChangeLevel("next")
	s.everyoneHas()
}

func TestAKeptEntityThatItsOwnerHasDespawnedDoesNotComeBack(t *testing.T) {
	s := newMarkerScenario(t, lossyNet)
	spawns := 0
	s.placer.OnSpawn(func(*donburi.Entry) { spawns++ })
	for round := range 30 {
		marker := s.place(1)
		s.everyoneHas(1)
		s.inNextTick(func(t *ecs.Tick) { t.Despawn(marker) })
		s.placer.Conn.Filter(func(toServer bool, _ []byte) bool { return !toServer })
		s.Server.ChangeLevel("next", s.marker)
		s.Run(time.Duration(round%5) * frameTime)
		s.placer.Conn.Filter(nil)
		s.everyoneHas()
		require.Equal(t, round+1, spawns)
	}
}

func TestAnEntityThatIsHandedOverAsItsOwnerDespawnsItComesBack(t *testing.T) {
	s := newMarkerScenario(t, cleanNet)
	marker := s.place(1)
	s.everyoneHas(1)
	s.inNextTick(func(t *ecs.Tick) { t.Despawn(marker) })
	ecs.SetOwner(entriesWith(s.Server.World(), s.marker)[0], ecs.Nobody)
	s.everyoneHas(1)
}

func TestWritesAndPredictedSpawnsStayInTheirLevel(t *testing.T) {
	game := ecs.NewGame("levels")
	aim := ecs.Component[counter](game, ecs.Name("aim"), ecs.ClientAuthoritative)
	keys := ecs.Input[counter](game, ecs.Name("keys"))
	shot := ecs.Component[counter](game, ecs.Name("shot"), ecs.Predicted)
	game.AddSystem(func(t *ecs.Tick) {
		for e := range t.Each(keys) {
			if n := keys.Get(e).N; n != 0 && t.Number()%4 == 0 {
				shot.Get(systems.SpawnPredicted(t, e, shot)).N = n
			}
		}
	})
	s := newScenario(t, game, lossyNet)
	p := s.addPlayer()
	avatar := s.Server.Spawn(p.Peer(), aim, keys)
	heard := int32(1) // the number of the level that the client is in
	p.OnLevel(func(string) { heard++ })
	p.Input = func() {
		if mine, ok := p.Mine(keys); ok {
			aim.Get(mine).N, keys.Get(mine).N = heard, heard
		}
	}
	for level := int32(1); level < 10; level++ {
		for range 120 {
			s.Run(frameTime)
			require.Contains(t, []int32{0, level}, aim.Get(avatar).N)
			for w, want := range map[donburi.World]int32{s.Server.World(): level, p.World(): heard} {
				for e := range ecs.All(w, shot) {
					require.Equal(t, want, shot.Get(e).N)
				}
			}
		}
		require.NotEmpty(t, entriesWith(s.Server.World(), shot))
		s.Server.ChangeLevel("next", keys)
		aim.Get(avatar).N = 0
	}
}

func TestTheServersMessagesArriveInTheirOwnLevel(t *testing.T) {
	for seed := range uint64(10) {
		m := declareWalkGame(t).start(netsim.Options{Conditions: lossyNet, Seed: seed})
		m.Server.ChangeLevel("0")
		p, got := m.addPlayer(), 0
		for _, channel := range []*messageType{m.ordered, m.unordered} {
			channel.On(p.Client, func(_ *ecs.Tick, r ecs.Received[messageBody]) {
				got++
				assert.Equal(t, fmt.Sprint(r.Value.N), p.Level(), "seed %d", seed)
			})
		}
		object := m.spawnUnowned()
		m.Run(2 * time.Second)
		m.send(m.ordered, m.Server, ecs.ToEntity(object), 0)
		for level := range 6 {
			m.send(m.ordered, m.Server, ecs.ToAll(), level)
			m.send(m.unordered, m.Server, ecs.ToAll(), level)
			m.Server.ChangeLevel(fmt.Sprint(level + 1))
			m.Run(time.Duration(level%3) * 100 * time.Millisecond)
		}
		m.Run(10 * time.Second)
		assert.Equal(t, 13, got)
		assert.Equal(t, "6", p.Level())
	}
}

func TestAMessageWaitsForAKeptEntityThatHasYetToBeSent(t *testing.T) {
	m := startWalkMatch(t, cleanNet)
	p := m.addPlayer()
	log := logMessages(p.Client, m.ordered)
	m.send(m.ordered, m.Server, ecs.ToEntity(m.spawnUnowned()), 0)
	m.send(m.ordered, m.Server, ecs.ToAll(), 1)
	m.Server.ChangeLevel("next", m.position)
	m.Run(time.Second)
	assert.Equal(t, []int{0, 1}, log.got)
}

func TestAClientsMessageFromTheLastLevelFindsWhatIsKept(t *testing.T) {
	m := startWalkMatch(t, cleanNet)
	p, object := m.addPlayer(), m.spawnUnowned()
	m.Converge()
	var got []donburi.Entity
	m.ordered.On(m.Server, func(_ *ecs.Tick, r ecs.Received[messageBody]) { got = append(got, r.Value.About) })
	avatar := m.mine(p.Client)
	shown, _ := p.Replica(object)
	for _, about := range []*donburi.Entry{avatar, shown} {
		require.NoError(t, m.ordered.Send(p.Client, ecs.ToEntity(avatar), messageBody{About: about.Entity()}))
	}
	kept, _ := m.Server.Entry(ecs.ID(avatar))
	m.Server.ChangeLevel("next", m.velocity)
	m.spawnUnowned()
	m.Run(time.Second)
	assert.Equal(t, []donburi.Entity{kept.Entity(), donburi.Null}, got)
}

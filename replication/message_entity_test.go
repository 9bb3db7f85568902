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
)

func TestMessageNeverPrecedesItsEntities(t *testing.T) {
	m := startWalkMatch(t, lossyNet)
	p, got := m.addPlayer(), 0
	var ids [][2]ecs.NetID
	m.unordered.On(p.Client, func(t *ecs.Tick, r ecs.Received[messageBody]) {
		about, ok := t.Entry(r.Value.About)
		require.True(m.t, ok)
		assert.Equal(m.t, ids[r.Value.N], [2]ecs.NetID{ecs.ID(r.Entry), ecs.ID(about)})
		got++
	})
	for n := range 200 {
		// One is created directly in the world, so it has no id until the message names it.
		target, about := m.spawnUnowned(), m.Server.World().Create(m.position)
		require.NoError(t, m.unordered.Send(m.Server, ecs.ToEntity(target), messageBody{N: n, About: about}))
		ids = append(ids, [2]ecs.NetID{ecs.ID(target), ecs.ID(m.Server.World().Entry(about))})
		m.Run(frameTime)
	}
	m.Until(func() bool { return got == 200 })
}

func TestEntityMessageIsInStepWithInterpolation(t *testing.T) {
	m := startWalkMatch(t, cleanNet)
	p, object, got := m.addPlayer(), m.spawnUnowned(), 0
	m.everyTick = func(t *ecs.Tick) {
		m.position.Get(object).X = float32(t.Number())
		if t.Number()%7 == 0 && t.Number() > 120 {
			m.send(m.ordered, t, ecs.ToEntity(object), int(t.Number()))
		}
	}
	log := logMessages(p.Client, m.ordered)
	p.Draw = func() {
		for ; got < len(log.got); got++ {
			shown, _ := p.Entry(ecs.ID(object))
			assert.InDelta(t, float32(log.got[got])+0.5, m.position.Get(shown).X, 0.6)
		}
	}
	m.Until(log.has(30))
}

func TestLastMessageToAnEntityArrivesBeforeItGoes(t *testing.T) {
	for _, outage := range []time.Duration{0, 8 * time.Second} {
		t.Run(fmt.Sprint("outage of ", outage), func(t *testing.T) {
			m := startWalkMatch(t, lossyNet)
			p := m.addPlayer()
			var objects []*donburi.Entry
			var ids []ecs.NetID
			for range 100 {
				objects = append(objects, m.spawnUnowned())
				ids = append(ids, ecs.ID(objects[len(objects)-1]))
			}
			m.Converge()
			var got []int
			m.ordered.On(p.Client, func(_ *ecs.Tick, r ecs.Received[messageBody]) {
				assert.Equal(t, ids[r.Value.N], ecs.ID(r.Entry))
				got = append(got, r.Value.N)
			})
			p.Conn.Outage(outage)
			for n, object := range objects {
				m.inNextTick(func(t *ecs.Tick) {
					m.send(m.ordered, t, ecs.ToEntity(object), n)
					t.Despawn(object)
				})
			}
			// Newcomers may be given the places of those that have gone.
			for range 100 {
				m.spawnUnowned()
				m.Run(50 * time.Millisecond)
			}
			m.Converge()
			assert.Equal(t, numbersBelow(100), got)
			assert.Zero(t, p.Stats().Undelivered)
		})
	}
}

func TestMessageToAnEntityThatNeverArrivesBlocksNothing(t *testing.T) {
	m := startWalkMatch(t, cleanNet)
	p := m.addPlayer()
	log := logMessages(p.Client, m.ordered)
	p.Conn.Outage(time.Second)
	object := m.spawnUnowned()
	m.send(m.ordered, m.Server, ecs.ToEntity(object), 0)
	m.send(m.ordered, m.Server, ecs.ToAll(), 1)
	m.Run(200 * time.Millisecond)
	object.Remove()
	m.Converge()
	m.Until(log.has(1))
	assert.Equal(t, []int{1}, log.got)
	assert.EqualValues(t, 1, p.Stats().Undelivered)
}

func TestHiddenEntityGetsNoMessagesAndReadsAsNothing(t *testing.T) {
	m := startWalkMatch(t, cleanNet)
	blind, sighted, secret := m.addPlayer(), m.addPlayer(), m.spawnUnowned()
	m.Server.SetView(func(peer *replication.Peer, e *donburi.Entry) bool { return peer.ID() != blind.ID() || e != secret })
	heard := map[ecs.PeerID][]string{}
	for _, p := range m.Players {
		m.ordered.On(p.Client, func(t *ecs.Tick, r ecs.Received[messageBody]) {
			_, known := t.Entry(r.Value.About)
			heard[t.Self()] = append(heard[t.Self()], fmt.Sprint(r.Value.N, known))
		})
	}
	before := blind.Stats().Received.Payload
	require.NoError(t, m.ordered.Send(m.Server, ecs.ToEntity(secret), messageBody{N: 0, Data: make([]byte, 10_000)}))
	require.NoError(t, m.ordered.Send(m.Server, ecs.ToAll(), messageBody{N: 1, About: secret.Entity()}))
	m.Run(time.Second)

	assert.Equal(t, []string{"1 false"}, heard[blind.ID()])
	assert.Equal(t, []string{"0 false", "1 true"}, heard[sighted.ID()])
	assert.Less(t, blind.Stats().Received.Payload-before, int64(2000))
}

func TestClientNamesOnlyEntitiesThatItSees(t *testing.T) {
	m := startWalkMatch(t, cleanNet)
	p, object := m.addPlayer(), m.spawnUnowned()
	m.Converge()
	copyOf, _ := p.Entry(ecs.ID(object))
	address := ecs.ToEntity(copyOf)
	var got []ecs.Received[messageBody]
	m.ordered.On(m.Server, func(_ *ecs.Tick, r ecs.Received[messageBody]) { got = append(got, r) })
	require.NoError(t, m.ordered.Send(p.Client, address, messageBody{About: copyOf.Entity()}))
	m.Run(time.Second)
	require.Len(t, got, 1)
	assert.Equal(t, object, got[0].Entry)
	assert.Equal(t, object.Entity(), got[0].Value.About)

	// This one is written while the entity is in view, and waits behind a long message until it is not.
	require.NoError(t, m.ordered.Send(p.Client, ecs.ToServer(), messageBody{About: copyOf.Entity(), Data: make([]byte, 500_000)}))
	m.Server.SetView(func(*replication.Peer, *donburi.Entry) bool { return false })
	m.Run(5 * time.Second)
	m.send(m.ordered, p.Client, address, 0)
	m.Run(time.Second)
	require.Len(t, got, 2)
	assert.Equal(t, donburi.Null, got[1].Value.About)
	assert.EqualValues(t, 1, m.peer(p.Client).Stats().Undelivered)
}

func TestNearestHandlerWins(t *testing.T) {
	m := declareWalkGame(t)
	var got []string
	handler := func(name string) func(*ecs.Tick, ecs.Received[messageBody]) {
		return func(_ *ecs.Tick, r ecs.Received[messageBody]) { got = append(got, fmt.Sprint(name, r.Value.N)) }
	}
	m.ordered.OnClient(handler("client"))
	m.ordered.OnServer(handler("server"))
	p := m.start(netsim.Options{}).addPlayer()
	special, plain := m.spawnUnowned(), m.spawnUnowned()
	p.OnSpawn(func(e *donburi.Entry) {
		if ecs.ID(e) == ecs.ID(special) {
			m.ordered.OnEntity(e, handler("entity"))
		}
	})
	m.ordered.OnEntity(m.avatar(p.Client), handler("avatar"))
	send := func(from ecs.Side, to ecs.Address) {
		m.send(m.ordered, from, to, len(got))
		m.Run(time.Second)
	}
	send(m.Server, ecs.ToEntity(special))
	send(m.Server, ecs.ToEntity(plain))
	m.ordered.On(p.Client, handler("own"))
	send(m.Server, ecs.ToEntity(special))
	send(m.Server, ecs.ToEntity(plain))
	send(p.Client, ecs.ToEntity(m.mine(p.Client)))
	send(p.Client, ecs.ToServer())
	assert.Equal(t, []string{"entity0", "client1", "entity2", "own3", "avatar4", "server5"}, got)
}

func TestMessagesCrossAChangeOfLevel(t *testing.T) {
	for seed := range uint64(10) {
		m := declareWalkGame(t).start(netsim.Options{Conditions: lossyNet, Seed: seed})
		p := m.addPlayer()
		up, down := logMessages(m.Server, m.ordered), []int(nil)
		m.ordered.On(p.Client, func(_ *ecs.Tick, r ecs.Received[messageBody]) {
			down = append(down, r.Value.N)
			if r.Value.N >= 20 {
				assert.Equal(t, "cellar", p.Level())
			}
		})
		to := ecs.ToAll()
		for n := range 40 {
			if n == 20 {
				m.Server.ChangeLevel("cellar")
				to = ecs.ToEntity(m.spawnUnowned())
			}
			m.send(m.ordered, m.Server, to, n)
			m.send(m.ordered, p.Client, ecs.ToServer(), n)
			m.Run(frameTime)
		}
		m.Run(5 * time.Second)
		assert.Equal(t, numbersBelow(40), up.got)
		assert.Equal(t, numbersBelow(40), down)
	}
}

func TestWaitingMessagesAreDeliveredWhenTheLevelOrSessionEnds(t *testing.T) {
	for name, end := range map[string]func(*walkMatch){
		"level":   func(m *walkMatch) { m.Server.ChangeLevel("next") },
		"session": func(m *walkMatch) { _ = m.Server.Close("") },
	} {
		t.Run(name, func(t *testing.T) {
			m := declareWalkGame(t, ecs.SendRate(5)).start(netsim.Options{Conditions: cleanNet})
			p, object := m.addPlayer(), m.spawnUnowned()
			log := logMessages(p.Client, m.ordered)
			m.Run(3 * time.Second)
			m.Until(func() bool { return m.Server.Tick()%12 == 11 })
			m.send(m.ordered, m.Server, ecs.ToEntity(object), 0)
			m.send(m.ordered, m.Server, ecs.ToAll(), 1)
			m.Run(3 * frameTime)
			end(m)
			m.Run(time.Second)
			assert.Equal(t, []int{0, 1}, log.got)
		})
	}
}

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
	p := throwParty(t, foulWeather)
	g, got := p.guest(), 0
	var ids [][2]ecs.NetID
	p.unordered.On(g.Client, func(t *ecs.Tick, r ecs.Received[memo]) {
		about, ok := t.Entry(r.Value.About)
		require.True(p.t, ok)
		assert.Equal(p.t, ids[r.Value.N], [2]ecs.NetID{ecs.ID(r.Entry), ecs.ID(about)})
		got++
	})
	for n := range 200 {
		// One is created directly in the world, so it has no id until the message names it.
		target, about := p.prop(), p.Server.World().Create(p.spot)
		require.NoError(t, p.unordered.Send(p.Server, ecs.ToEntity(target), memo{N: n, About: about}))
		ids = append(ids, [2]ecs.NetID{ecs.ID(target), ecs.ID(p.Server.World().Entry(about))})
		p.Run(partyFrame)
	}
	p.Until(func() bool { return got == 200 })
}

func TestEntityMessageIsInStepWithInterpolation(t *testing.T) {
	p := throwParty(t, fairWeather)
	g, prop, got := p.guest(), p.prop(), 0
	p.each = func(t *ecs.Tick) {
		if p.spot.Get(prop).X = float32(t.Number()); t.Number()%7 == 0 && t.Number() > 120 {
			p.say(p.ordered, t, ecs.ToEntity(prop), int(t.Number()))
		}
	}
	log := logMemos(g.Client, p.ordered)
	g.Draw = func() {
		for ; got < len(log.got); got++ {
			shown, _ := g.Entry(ecs.ID(prop))
			assert.InDelta(t, float32(log.got[got])+0.5, p.spot.Get(shown).X, 0.6)
		}
	}
	p.Until(log.has(30))
}

func TestLastMessageToAnEntityArrivesBeforeItGoes(t *testing.T) {
	for _, outage := range []time.Duration{0, 8 * time.Second} {
		t.Run(fmt.Sprint("outage of ", outage), func(t *testing.T) {
			p := throwParty(t, foulWeather)
			g := p.guest()
			var props []*donburi.Entry
			var ids []ecs.NetID
			for range 100 {
				props = append(props, p.prop())
				ids = append(ids, ecs.ID(props[len(props)-1]))
			}
			p.Converge()
			var got []int
			p.ordered.On(g.Client, func(_ *ecs.Tick, r ecs.Received[memo]) {
				assert.Equal(t, ids[r.Value.N], ecs.ID(r.Entry))
				got = append(got, r.Value.N)
			})
			g.Conn.Outage(outage)
			for n, prop := range props {
				p.once(func(t *ecs.Tick) {
					p.say(p.ordered, t, ecs.ToEntity(prop), n)
					t.Despawn(prop)
				})
			}
			// Newcomers may be given the places of those that have gone.
			for range 100 {
				p.prop()
				p.Run(50 * time.Millisecond)
			}
			p.Converge()
			assert.Equal(t, memoNumbers(100), got)
			assert.Zero(t, g.Stats().Undelivered)
		})
	}
}

func TestMessageToAnEntityThatNeverArrivesBlocksNothing(t *testing.T) {
	p := throwParty(t, fairWeather)
	g := p.guest()
	log := logMemos(g.Client, p.ordered)
	g.Conn.Outage(time.Second)
	prop := p.prop()
	p.say(p.ordered, p.Server, ecs.ToEntity(prop), 0)
	p.say(p.ordered, p.Server, ecs.ToAll(), 1)
	p.Run(200 * time.Millisecond)
	prop.Remove()
	p.Converge()
	p.Until(log.has(1))
	assert.Equal(t, []int{1}, log.got)
	assert.EqualValues(t, 1, g.Stats().Undelivered)
}

func TestHiddenEntityGetsNoMessagesAndReadsAsNothing(t *testing.T) {
	p := throwParty(t, fairWeather)
	blind, sighted, secret := p.guest(), p.guest(), p.prop()
	p.Server.SetView(func(peer *replication.Peer, e *donburi.Entry) bool { return peer.ID() != blind.ID() || e != secret })
	heard := map[ecs.PeerID][]string{}
	for _, g := range p.Players {
		p.ordered.On(g.Client, func(t *ecs.Tick, r ecs.Received[memo]) {
			_, known := t.Entry(r.Value.About)
			heard[t.Self()] = append(heard[t.Self()], fmt.Sprint(r.Value.N, known))
		})
	}
	before := blind.Stats().Received.Payload
	require.NoError(t, p.ordered.Send(p.Server, ecs.ToEntity(secret), memo{N: 0, Data: make([]byte, 10_000)}))
	require.NoError(t, p.ordered.Send(p.Server, ecs.ToAll(), memo{N: 1, About: secret.Entity()}))
	p.Run(time.Second)

	assert.Equal(t, []string{"1 false"}, heard[blind.ID()])
	assert.Equal(t, []string{"0 false", "1 true"}, heard[sighted.ID()])
	assert.Less(t, blind.Stats().Received.Payload-before, int64(2000))
}

func TestClientNamesOnlyEntitiesThatItSees(t *testing.T) {
	p := throwParty(t, fairWeather)
	g, prop := p.guest(), p.prop()
	p.Converge()
	copyOf, _ := g.Entry(ecs.ID(prop))
	address := ecs.ToEntity(copyOf)
	var got []ecs.Received[memo]
	p.ordered.On(p.Server, func(_ *ecs.Tick, r ecs.Received[memo]) { got = append(got, r) })
	require.NoError(t, p.ordered.Send(g.Client, address, memo{About: copyOf.Entity()}))
	p.Run(time.Second)
	require.Len(t, got, 1)
	assert.Equal(t, prop, got[0].Entry)
	assert.Equal(t, prop.Entity(), got[0].Value.About)

	// This one is written while the entity is in view, and waits behind a long message until it is not.
	require.NoError(t, p.ordered.Send(g.Client, ecs.ToServer(), memo{About: copyOf.Entity(), Data: make([]byte, 500_000)}))
	p.Server.SetView(func(*replication.Peer, *donburi.Entry) bool { return false })
	p.Run(5 * time.Second)
	p.say(p.ordered, g.Client, address, 0)
	p.Run(time.Second)
	require.Len(t, got, 2)
	assert.Equal(t, donburi.Null, got[1].Value.About)
	assert.EqualValues(t, 1, p.peer(g.Client).Stats().Undelivered)
}

func TestNearestHandlerWins(t *testing.T) {
	p := planParty(t)
	var got []string
	handler := func(name string) func(*ecs.Tick, ecs.Received[memo]) {
		return func(_ *ecs.Tick, r ecs.Received[memo]) { got = append(got, fmt.Sprint(name, r.Value.N)) }
	}
	p.ordered.OnClient(handler("client"))
	p.ordered.OnServer(handler("server"))
	g := p.begin(netsim.Options{}).guest()
	special, plain := p.prop(), p.prop()
	g.OnSpawn(func(e *donburi.Entry) {
		if ecs.ID(e) == ecs.ID(special) {
			p.ordered.OnEntity(e, handler("entity"))
		}
	})
	p.ordered.OnEntity(p.avatar(g.Client), handler("avatar"))
	send := func(from ecs.Side, to ecs.Address) {
		p.say(p.ordered, from, to, len(got))
		p.Run(time.Second)
	}
	send(p.Server, ecs.ToEntity(special))
	send(p.Server, ecs.ToEntity(plain))
	p.ordered.On(g.Client, handler("own"))
	send(p.Server, ecs.ToEntity(special))
	send(p.Server, ecs.ToEntity(plain))
	send(g.Client, ecs.ToEntity(p.mine(g.Client)))
	send(g.Client, ecs.ToServer())
	assert.Equal(t, []string{"entity0", "client1", "entity2", "own3", "avatar4", "server5"}, got)
}

func TestMessagesCrossAChangeOfLevel(t *testing.T) {
	for seed := range uint64(10) {
		p := planParty(t).begin(netsim.Options{Conditions: foulWeather, Seed: seed})
		g := p.guest()
		up, down := logMemos(p.Server, p.ordered), []int(nil)
		p.ordered.On(g.Client, func(_ *ecs.Tick, r ecs.Received[memo]) {
			if down = append(down, r.Value.N); r.Value.N >= 20 {
				assert.Equal(t, "cellar", g.Level())
			}
		})
		to := ecs.ToAll()
		for n := range 40 {
			if n == 20 {
				p.Server.ChangeLevel("cellar")
				to = ecs.ToEntity(p.prop())
			}
			p.say(p.ordered, p.Server, to, n)
			p.say(p.ordered, g.Client, ecs.ToServer(), n)
			p.Run(partyFrame)
		}
		p.Run(5 * time.Second)
		assert.Equal(t, memoNumbers(40), up.got)
		assert.Equal(t, memoNumbers(40), down)
	}
}

func TestWaitingMessagesAreDeliveredWhenTheLevelOrSessionEnds(t *testing.T) {
	for name, end := range map[string]func(*party){
		"level":   func(p *party) { p.Server.ChangeLevel("next") },
		"session": func(p *party) { _ = p.Server.Close("") },
	} {
		t.Run(name, func(t *testing.T) {
			p := planParty(t, ecs.SendRate(5)).begin(netsim.Options{Conditions: fairWeather})
			g, prop := p.guest(), p.prop()
			log := logMemos(g.Client, p.ordered)
			p.Run(3 * time.Second)
			p.Until(func() bool { return p.Server.Tick()%12 == 11 })
			p.say(p.ordered, p.Server, ecs.ToEntity(prop), 0)
			p.say(p.ordered, p.Server, ecs.ToAll(), 1)
			p.Run(3 * partyFrame)
			end(p)
			p.Run(time.Second)
			assert.Equal(t, []int{0, 1}, log.got)
		})
	}
}

package replication_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication/netsim"
	"github.com/oyako-net/oyako/systems"
)

// These tests hold the care for additions, families and levels to costing an ordinary game nothing.

type (
	bulk  struct{ Bytes []byte }
	stick struct{ Push float32 }
)

func startOrdinaryMatch(t *testing.T, g *ecs.Game) (*netsim.Match, *netsim.Player) {
	m := netsim.NewMatch(t, g, &netsim.Options{Conditions: netsim.Conditions{RTT: 100 * time.Millisecond, Bandwidth: 64_000}})
	p := m.Join(nil)
	m.Until(func() bool { return p.Peer() != nil })
	return m, p
}

func TestDonburisSetIsAWriteAlsoBesideEntitiesThatLackTheComponent(t *testing.T) {
	g := ecs.NewGame("set")
	data, simulated, input := ecs.Component[bulk](g), ecs.Component[charge](g, ecs.ClientSimulated), ecs.Input[stick](g)
	var pushed float32
	g.AddServerSystem(func(t *ecs.Tick) {
		for e := range t.Each(simulated, input) {
			simulated.Set(e, &charge{simulated.Get(e).Left + 1})
			input.Set(e, new(input.GetValue(e)))
			pushed += input.Get(e).Push
		}
	})
	m, p := startOrdinaryMatch(t, g)
	m.Server.Spawn(nil, data, input)
	m.Server.Spawn(nil, data, simulated)
	m.Server.Spawn(p.Peer(), data, simulated, input)
	m.Run(time.Second)
	me, _ := p.Mine(input)
	simulated.Get(me).Left, input.Get(me).Push = -5, 1

	for range 20 {
		m.Server.Spawn(nil, data, input)
		m.Run(100 * time.Millisecond)
	}
	assert.Equal(t, charge{-5}, simulated.GetValue(me))
	assert.Greater(t, pushed, float32(100))
}

func TestAChangeOfFamilyDoesNotSendItsRootAgain(t *testing.T) {
	type seat struct{ In donburi.Entity }
	g := ecs.NewGame("family")
	data, link := ecs.Component[bulk](g), ecs.Component[seat](g, systems.Parent("In"))
	m, p := startOrdinaryMatch(t, g)
	root := m.Server.Spawn(nil, data)
	data.Get(root).Bytes = randomBytes(1, 30_000)
	m.Run(3 * time.Second)

	before := p.Peer().Stats().Sent.Payload
	for range 10 {
		child := m.Server.Spawn(nil, link)
		link.Get(child).In = root.Entity()
		m.Run(200 * time.Millisecond)
		require.Len(t, entriesWith(p.World(), link), 1)
		child.Remove()
		m.Run(200 * time.Millisecond)
		require.Empty(t, entriesWith(p.World(), link))
	}
	assert.Less(t, p.Peer().Stats().Sent.Payload-before, int64(3000))
}

func TestALevelDoesNotWaitForALongDownload(t *testing.T) {
	g := ecs.NewGame("level")
	download := ecs.Message[bulk](g, ecs.Ordered)
	m, p := startOrdinaryMatch(t, g)
	received := 0
	download.On(p.Client, func(*ecs.Tick, ecs.Received[bulk]) { received++ })
	m.Run(time.Second)
	require.NoError(t, download.Send(m.Server, ecs.ToAll(), bulk{randomBytes(1, 300_000)}))

	m.Server.ChangeLevel("next")
	m.Run(500 * time.Millisecond)
	assert.Equal(t, "next", p.Level())
	m.Until(func() bool { return received == 1 })
}

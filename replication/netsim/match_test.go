package netsim_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication/netsim"
)

type gauge struct{ Level int32 }

var (
	gaugeGame = ecs.NewGame("gauges", ecs.TickRate(10))
	gauges    = ecs.Component[gauge](gaugeGame)
	alarm     = ecs.Tag(gaugeGame, "Alarm")
)

// panickingT turns a match's failure into a panic with its text.
type panickingT struct{}

func (panickingT) Helper()           {}
func (panickingT) Fatal(args ...any) { panic(fmt.Sprint(args...)) }

func failureOf(do func()) (text any) {
	defer func() { text = recover() }()
	do()
	return nil
}

func TestConvergeFailsWithTheDifferenceAndTheSeed(t *testing.T) {
	for mention, change := range map[string]func(*netsim.Match, *donburi.Entry){
		"gauge.Level is 7 on the server and 0 on the client": func(_ *netsim.Match, e *donburi.Entry) { gauges.Get(e).Level = 7 },
		"Alarm is missing on the client":                     func(_ *netsim.Match, e *donburi.Entry) { e.AddComponent(alarm) },
		"its owner is 1 on the server and 0 on the client":   func(_ *netsim.Match, e *donburi.Entry) { ecs.SetOwner(e, 1) },
		"(gauge) should not be on the client":                func(_ *netsim.Match, e *donburi.Entry) { e.Remove() },
		"player 1":                                           func(m *netsim.Match, _ *donburi.Entry) { m.Players[0].Conn.Break() },
	} {
		m := netsim.NewMatch(panickingT{}, gaugeGame, &netsim.Options{Seed: 42})
		e, p := m.Server.Spawn(nil, gauges), m.Join(nil)
		require.Nil(t, failureOf(m.Converge))

		p.Conn.Outage(time.Hour)
		change(m, e)
		text := failureOf(m.Converge)
		assert.Contains(t, text, mention)
		assert.Contains(t, text, "seed 42")
	}
}

func TestUntilGivesUpWithTheSeed(t *testing.T) {
	m := netsim.NewMatch(panickingT{}, gaugeGame, &netsim.Options{Seed: 42})
	assert.Contains(t, failureOf(func() { m.Until(func() bool { return false }) }), "seed 42")
}

func TestAMatchNamesAWrongOption(t *testing.T) {
	for field, opts := range map[string]netsim.Options{"Loss": {Conditions: netsim.Conditions{Loss: 5}}, "FrameRate": {FrameRate: -1}} {
		assert.Contains(t, failureOf(func() { netsim.NewMatch(panickingT{}, gaugeGame, &opts) }), field)
	}
}

func TestAHostingPlayerKnowsNoFaults(t *testing.T) {
	m := netsim.NewMatch(t, gaugeGame, &netsim.Options{Conditions: netsim.Conditions{Loss: 1}})
	m.Server.Spawn(nil, gauges)
	host := m.Host(nil)
	m.Converge()
	assert.Equal(t, 1, host.World().Len())
}

func TestConvergeFailsAtOnceForAPlayerWhoHasBeenKicked(t *testing.T) {
	m := netsim.NewMatch(panickingT{}, gaugeGame, nil)
	p := m.Join(nil)
	m.Converge()
	peer, _ := m.Server.Peer(p.ID())
	peer.Kick("out")
	assert.Contains(t, failureOf(m.Converge), "call its Leave")
	assert.Less(t, m.Elapsed(), 5*time.Second)
	p.Leave()
	assert.Nil(t, failureOf(m.Converge))
}

func TestAPlayerMayBringItsWorld(t *testing.T) {
	m, world := netsim.NewMatch(t, gaugeGame, nil), donburi.NewWorld()
	world.Create(donburi.NewTag("camera"))
	m.Server.Spawn(nil, gauges)
	m.Join(&netsim.PlayerOptions{World: world})
	m.Converge()
	assert.Equal(t, 2, world.Len())
}

func TestAStalledServerRunsNoTick(t *testing.T) {
	game, ticks := ecs.NewGame("counter", ecs.TickRate(10)), 0
	game.AddServerSystem(func(*ecs.Tick) { ticks++ })
	m := netsim.NewMatch(t, game, nil)
	m.StallServer(time.Second)
	m.Run(time.Second)
	assert.Zero(t, ticks)
	m.Run(time.Second)
	assert.Equal(t, 10, ticks)
}

func TestAFastClockOverestimatesTheRoundTrip(t *testing.T) {
	m := netsim.NewMatch(panickingT{}, gaugeGame, &netsim.Options{Conditions: netsim.Conditions{RTT: time.Second}, FrameRate: 200})
	steady, fast := m.Join(nil), m.Join(nil)
	fast.Drift = 0.25
	m.Run(20 * time.Second)
	assert.InDelta(t, 1.25, float64(fast.Stats().RTT)/float64(steady.Stats().RTT), 0.1)

	fast.Drift = 5
	assert.Contains(t, failureOf(func() { m.Run(time.Second) }), "Drift is 5")
}

func TestAPlayerKnowsItsPeerAndItsCopies(t *testing.T) {
	m := netsim.NewMatch(t, gaugeGame, nil)
	e, p := m.Server.Spawn(nil, gauges), m.Join(nil)
	gauges.Get(e).Level = 7
	assert.Nil(t, p.Peer())
	_, ok := p.Replica(e)
	assert.False(t, ok)

	m.Converge()
	assert.Equal(t, p.ID(), p.Peer().ID())
	shown, ok := p.Replica(e)
	require.True(t, ok)
	assert.Equal(t, int32(7), gauges.Get(shown).Level)
}

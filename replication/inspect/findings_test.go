package inspect

import (
	"math"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/ecs"
)

var checked = &Options{CheckSystems: true}

var started = time.Now()

// readWallClock reads the wall clock, which a shared system must not.
func (g *testGame) readWallClock(t *ecs.Tick) {
	for e := range t.Each(g.body) {
		g.body.Get(e).Fuel = time.Since(started).Seconds()
	}
}

// writeServerState writes what is the server's, which a client system must not.
func (g *testGame) writeServerState(t *ecs.Tick) {
	for e := range t.All(g.life) {
		g.life.Get(e).Points = 100
	}
}

func TestAGameThatKeepsTheRulesIsClean(t *testing.T) {
	g := newTestGame()
	server := g.startMatch(t, slow)
	a, b := g.joinPlayer("a", checked), g.joinPlayer("b", checked)
	replayed := a.Stats().ReplayedTicks
	g.Run(5 * time.Second)
	assert.Equal(t, replayed, a.Stats().ReplayedTicks, "checking is no correction")
	assert.InDelta(t, g.shots, g.soundsPlayed, 1, "checking plays no sound twice")
	g.Converge()
	g.Run(time.Second)

	for _, in := range []*Inspector{server, a.Inspector, b.Inspector} {
		assert.Empty(t, in.Report().Offences)
		assert.Empty(t, in.Report().Mispredictions)
	}
	assert.Greater(t, g.shots, 10)
}

func TestABadNetworkBlamesNoSystem(t *testing.T) {
	g := newTestGame()
	g.startMatch(t, lossy)
	a := g.joinPlayer("a", checked)
	for range 5 {
		a.Conn.Outage(400 * time.Millisecond)
		g.Run(2 * time.Second)
	}
	assert.Positive(t, a.Stats().Corrections)
	assert.Empty(t, a.Report().Offences)
}

func TestAWallClockInASharedSystemIsNamed(t *testing.T) {
	g := newTestGame()
	g.AddSystem(g.readWallClock, g.move)
	server := g.startMatch(t, slow)
	a := g.joinPlayer("a", checked)
	g.Run(2 * time.Second)

	for _, in := range []*Inspector{a.Inspector, server} {
		require.Len(t, in.Report().Offences, 1, "the systems before and after it are sound")
		o := in.Report().Offences[0]
		assert.Equal(t, Offence{a.ID(), Repeatable, "inspect.(*testGame).readWallClock", o.Source, o.Count, o.Tick, ecs.ID(a.serverEntry), "Body", "Body.Fuel", o.First, o.Second}, o)
		assert.NotEqual(t, o.First, o.Second)
		assert.Contains(t, in.Report().String(), "inspect.(*testGame).readWallClock")
	}
}

func TestEachUnrepeatableSystemIsNamed(t *testing.T) {
	g, calls := newTestGame(), 0
	g.AddSystem(func(t *ecs.Tick) {
		for e := range t.Each(g.body) {
			calls++
			g.body.Get(e).Pos.X += float32(calls%2) / 8
		}
	}, g.move, g.readWallClock)
	g.startMatch(t, slow)
	offences := g.joinPlayer("a", checked).Report().Offences

	require.Len(t, offences, 2)
	assert.Equal(t, "inspect.TestEachUnrepeatableSystemIsNamed.func1", offences[0].System)
	assert.Regexp(t, `^findings_test\.go:\d+$`, offences[0].Source)
	assert.Equal(t, "inspect.(*testGame).readWallClock", offences[1].System)
}

func TestAClientSystemThatWritesWhatItDoesNotOwnIsNamed(t *testing.T) {
	g := newTestGame()
	g.AddClientSystem(g.writeServerState)
	g.AddFrameSystem(func(t *ecs.Tick) {
		for e := range t.All(g.aim) {
			g.aim.Get(e).Angle++
		}
	})
	server := g.startMatch(t, slow)
	a := g.joinPlayer("a", checked)
	require.Len(t, a.Report().Offences, 1, "its own aim is its to write")
	b := g.joinPlayer("b", nil)
	g.Run(2 * time.Second)

	offences := server.Report().Offences
	require.Len(t, offences, 2)
	assert.Regexp(t, `^inspect\.\(\*testGame\)\.writeServerState .*writes what its client does not own: in tick \d+ it changed Life.Points of entity \d+ from 0 to 100`, offences[0].String())
	assert.Greater(t, offences[0].Count, int64(100))
	assert.Equal(t, "Aim.Angle", offences[1].Field)
	assert.Equal(t, ecs.ID(b.serverEntry), offences[1].Entity)
}

func TestAServerOnlyPushIsNamed(t *testing.T) {
	g, at := newTestGame(), int64(math.MaxInt64)
	g.AddServerSystem(func(t *ecs.Tick) {
		for e := range t.Each(g.body) {
			if t.Number() == at {
				g.body.Get(e).Pos.Y += 3
			}
		}
	})
	server := g.startMatch(t, slow)
	a := g.joinPlayer("a", nil)
	at = g.Server.Tick()/2*2 + 60
	g.Run(2 * time.Second)

	require.Len(t, a.Report().Mispredictions, 1)
	m := a.Report().Mispredictions[0]
	assert.Equal(t, Misprediction{a.ID(), at, ecs.ID(a.serverEntry), "Body", "Body.Pos.Y", m.Predicted, m.Actual, OnTime}, m)
	predicted, _ := strconv.ParseFloat(m.Predicted, 64)
	actual, _ := strconv.ParseFloat(m.Actual, 64)
	assert.InDelta(t, 3, actual-predicted, 1e-4)
	assert.Equal(t, []Misprediction{m}, server.Report().Mispredictions)
}

func TestAMissingComponentIsNamed(t *testing.T) {
	g := newTestGame()
	g.startMatch(t, slow).Stop()
	a := g.joinPlayer("a", nil)
	a.serverEntry.RemoveComponent(g.body)
	g.Run(time.Second)

	assert.Regexp(t, `^peer 1, tick \d+, Body of entity \d+: predicted present, server had absent \(input unknown\)$`, a.Report().Mispredictions[0].String())
	assert.NoError(t, a.Err, "a server without an inspector ignores notes")
}

func TestALateInputIsBlamed(t *testing.T) {
	g := newTestGame()
	g.startMatch(t, lossy)
	a := g.joinPlayer("a", nil)
	for range 3 {
		a.Conn.Outage(300 * time.Millisecond)
		g.Run(2 * time.Second)
	}
	g.Converge()
	g.Run(2 * time.Second)

	late := 0
	for _, m := range a.Report().Mispredictions {
		assert.NotEqual(t, OnTime, m.Input, "%v: nothing but the network is wrong with this game", m)
		if m.Input == Late {
			late++
		}
	}
	assert.Greater(t, late, 5)
}

func TestAWrongSpawnIsJudgedFromTheFirstShot(t *testing.T) {
	g := newTestGame()
	g.AddServerSystem(func(t *ecs.Tick) {
		for e := range t.Each(g.shot) {
			g.shot.Get(e).Age++
		}
	})
	server := g.startMatch(t, slow)
	g.joinPlayer("a", nil)
	g.Run(2500 * time.Millisecond)
	g.Converge()
	g.Run(time.Second)

	require.NotEmpty(t, server.Report().Mispredictions)
	for _, m := range server.Report().Mispredictions {
		assert.Equal(t, OnTime, m.Input, "%v", m)
	}
}

func TestTooSmallARangeIsNamed(t *testing.T) {
	g := newTestGame()
	server := g.startMatch(t, slow)
	a := g.joinPlayer("a", nil)
	g.life.Get(a.serverEntry).Points = 250
	g.Run(time.Second)
	g.life.SetValue(a.serverEntry, Life{Points: 40, Motto: strings.Repeat("x", 4001)})
	g.body.Get(a.serverEntry).Fuel = math.NaN()
	g.Run(time.Second)

	assert.Equal(t, Range{"Life.Points", 0, 250, true, 0, 100, 60, 0}, rangeOf(t, server, "Life.Points"))
	assert.Positive(t, rangeOf(t, server, "Life.Motto").Clamped)
	assert.Positive(t, rangeOf(t, server, "Body.Fuel").Invalid)
	walked := rangeOf(t, server, "Body.Pos.X")
	assert.Equal(t, Range{"Body.Pos.X", walked.Min, walked.Max, true, -64, 64, 0, 0}, walked)
	assert.InDelta(t, 5.0/3, walked.Max, 0.2)
	assert.Regexp(t, `Life.Points +0 to 250 +0 to 100 +60`, server.Report().String())
}

func TestAClampedInputReachesTheServersReport(t *testing.T) {
	g := newTestGame()
	server := g.startMatch(t, slow)
	a := g.joinPlayer("a", nil)
	me, _ := a.Mine(g.keys)
	a.Input, g.keys.Get(me).Move.X = nil, -3
	g.Run(time.Second)
	g.keys.Get(me).Move.X = 0
	g.Run(2 * time.Second)

	found := rangeOf(t, a.Inspector, "Keys.Move.X")
	assert.Equal(t, Range{"Keys.Move.X", -3, 0, true, -1, 1, found.Clamped, 0}, found)
	assert.InDelta(t, 60, found.Clamped, 2, "once a tick")
	assert.Equal(t, found, rangeOf(t, server, "Keys.Move.X"))
}

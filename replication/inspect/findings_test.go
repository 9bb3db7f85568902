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

// burn reads the wall clock, which a shared system must not.
func (y *yard) burn(t *ecs.Tick) {
	for e := range t.Each(y.body) {
		y.body.Get(e).Fuel = time.Since(started).Seconds()
	}
}

// heal writes what is the server's, which a client system must not.
func (y *yard) heal(t *ecs.Tick) {
	for e := range t.All(y.life) {
		y.life.Get(e).Points = 100
	}
}

func TestAGameThatKeepsTheRulesIsClean(t *testing.T) {
	y := newYard()
	server := y.open(t, slow)
	a, b := y.enter("a", checked), y.enter("b", checked)
	replayed := a.Stats().ReplayedTicks
	y.Run(5 * time.Second)
	assert.Equal(t, replayed, a.Stats().ReplayedTicks, "checking is no correction")
	assert.InDelta(t, y.shots, y.bangs, 1, "checking plays no sound twice")
	y.Converge()
	y.Run(time.Second)

	for _, in := range []*Inspector{server, a.Inspector, b.Inspector} {
		assert.Empty(t, in.Report().Offences)
		assert.Empty(t, in.Report().Mispredictions)
	}
	assert.Greater(t, y.shots, 10)
}

func TestABadNetworkAccusesNoSystem(t *testing.T) {
	y := newYard()
	y.open(t, foul)
	a := y.enter("a", checked)
	for range 5 {
		a.Conn.Outage(400 * time.Millisecond)
		y.Run(2 * time.Second)
	}
	assert.Positive(t, a.Stats().Corrections)
	assert.Empty(t, a.Report().Offences)
}

func TestAWallClockInASharedSystemIsNamed(t *testing.T) {
	y := newYard()
	y.AddSystem(y.burn, y.move)
	server := y.open(t, slow)
	a := y.enter("a", checked)
	y.Run(2 * time.Second)

	for _, in := range []*Inspector{a.Inspector, server} {
		require.Len(t, in.Report().Offences, 1, "the systems before and after it are sound")
		o := in.Report().Offences[0]
		assert.Equal(t, Offence{a.ID(), Repeatable, "inspect.(*yard).burn", o.Source, o.Count, o.Tick, ecs.ID(a.truth), "Body", "Body.Fuel", o.First, o.Second}, o)
		assert.NotEqual(t, o.First, o.Second)
		assert.Contains(t, in.Report().String(), "inspect.(*yard).burn")
	}
}

func TestEachUnrepeatableSystemIsNamed(t *testing.T) {
	y, calls := newYard(), 0
	y.AddSystem(func(t *ecs.Tick) {
		for e := range t.Each(y.body) {
			calls++
			y.body.Get(e).Pos.X += float32(calls%2) / 8
		}
	}, y.move, y.burn)
	y.open(t, slow)
	offences := y.enter("a", checked).Report().Offences

	require.Len(t, offences, 2)
	assert.Equal(t, "inspect.TestEachUnrepeatableSystemIsNamed.func1", offences[0].System)
	assert.Regexp(t, `^findings_test\.go:\d+$`, offences[0].Source)
	assert.Equal(t, "inspect.(*yard).burn", offences[1].System)
}

func TestAClientSystemThatWritesWhatItDoesNotOwnIsNamed(t *testing.T) {
	y := newYard()
	y.AddClientSystem(y.heal)
	y.AddFrameSystem(func(t *ecs.Tick) {
		for e := range t.All(y.aim) {
			y.aim.Get(e).Angle++
		}
	})
	server := y.open(t, slow)
	a := y.enter("a", checked)
	require.Len(t, a.Report().Offences, 1, "its own aim is its to write")
	b := y.enter("b", nil)
	y.Run(2 * time.Second)

	offences := server.Report().Offences
	require.Len(t, offences, 2)
	assert.Regexp(t, `^inspect\.\(\*yard\)\.heal .*writes what its client does not own: in tick \d+ it changed Life.Points of entity \d+ from 0 to 100`, offences[0].String())
	assert.Greater(t, offences[0].Count, int64(100))
	assert.Equal(t, "Aim.Angle", offences[1].Field)
	assert.Equal(t, ecs.ID(b.truth), offences[1].Entity)
}

func TestAServerOnlyPushIsNamed(t *testing.T) {
	y, at := newYard(), int64(math.MaxInt64)
	y.AddServerSystem(func(t *ecs.Tick) {
		for e := range t.Each(y.body) {
			if t.Number() == at {
				y.body.Get(e).Pos.Y += 3
			}
		}
	})
	server := y.open(t, slow)
	a := y.enter("a", nil)
	at = y.Server.Tick()/2*2 + 60
	y.Run(2 * time.Second)

	require.Len(t, a.Report().Mispredictions, 1)
	m := a.Report().Mispredictions[0]
	assert.Equal(t, Misprediction{a.ID(), at, ecs.ID(a.truth), "Body", "Body.Pos.Y", m.Predicted, m.Actual, OnTime}, m)
	predicted, _ := strconv.ParseFloat(m.Predicted, 64)
	actual, _ := strconv.ParseFloat(m.Actual, 64)
	assert.InDelta(t, 3, actual-predicted, 1e-4)
	assert.Equal(t, []Misprediction{m}, server.Report().Mispredictions)
}

func TestAMissingComponentIsNamed(t *testing.T) {
	y := newYard()
	y.open(t, slow).Stop()
	a := y.enter("a", nil)
	a.truth.RemoveComponent(y.body)
	y.Run(time.Second)

	assert.Regexp(t, `^peer 1, tick \d+, Body of entity \d+: predicted present, server had absent \(input unknown\)$`, a.Report().Mispredictions[0].String())
	assert.NoError(t, a.Err, "a server without an inspector ignores notes")
}

func TestALateInputIsBlamed(t *testing.T) {
	y := newYard()
	y.open(t, foul)
	a := y.enter("a", nil)
	for range 3 {
		a.Conn.Outage(300 * time.Millisecond)
		y.Run(2 * time.Second)
	}
	y.Converge()
	y.Run(2 * time.Second)

	late := 0
	for _, m := range a.Report().Mispredictions {
		assert.NotEqual(t, OnTime, m.Input, "%v: nothing but the network is wrong with this game", m)
		if m.Input == Late {
			late++
		}
	}
	assert.Greater(t, late, 5)
}

func TestTooSmallARangeIsNamed(t *testing.T) {
	y := newYard()
	server := y.open(t, slow)
	a := y.enter("a", nil)
	y.life.Get(a.truth).Points = 250
	y.Run(time.Second)
	y.life.SetValue(a.truth, Life{Points: 40, Motto: strings.Repeat("x", 4001)})
	y.body.Get(a.truth).Fuel = math.NaN()
	y.Run(time.Second)

	assert.Equal(t, Range{"Life.Points", 0, 250, true, 0, 100, 60, 0}, rangeOf(t, server, "Life.Points"))
	assert.Positive(t, rangeOf(t, server, "Life.Motto").Clamped)
	assert.Positive(t, rangeOf(t, server, "Body.Fuel").Invalid)
	walked := rangeOf(t, server, "Body.Pos.X")
	assert.Equal(t, Range{"Body.Pos.X", walked.Min, walked.Max, true, -64, 64, 0, 0}, walked)
	assert.InDelta(t, 5.0/3, walked.Max, 0.2)
	assert.Regexp(t, `Life.Points +0 to 250 +0 to 100 +60`, server.Report().String())
}

func TestAClampedInputReachesTheServersReport(t *testing.T) {
	y := newYard()
	server := y.open(t, slow)
	a := y.enter("a", nil)
	me, _ := a.Mine(y.keys)
	a.Input, y.keys.Get(me).Move.X = nil, -3
	y.Run(time.Second)
	y.keys.Get(me).Move.X = 0
	y.Run(2 * time.Second)

	found := rangeOf(t, a.Inspector, "Keys.Move.X")
	assert.Equal(t, Range{"Keys.Move.X", -3, 0, true, -1, 1, found.Clamped, 0}, found)
	assert.InDelta(t, 60, found.Clamped, 2, "once a tick")
	assert.Equal(t, found, rangeOf(t, server, "Keys.Move.X"))
}

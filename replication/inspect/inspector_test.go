package inspect

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication/internal/control"
)

func names(timings []Timing) (all []string) {
	for _, t := range timings {
		all = append(all, t.Name)
	}
	return all
}

func TestTimeGoesByStageAndSystem(t *testing.T) {
	y := newYard()
	y.AddServerSystem(func(t *ecs.Tick) {
		for began := time.Now(); t.Number() == 5 && time.Since(began) < 3*time.Millisecond; {
			continue
		}
	})
	server := y.open(t, slow)
	a := y.enter("a", checked)

	r := server.Report()
	assert.Subset(t, names(r.Stages), []string{"receive", "tick", "capture", "send", "inspector"})
	require.Equal(t, []string{"inspect.(*yard).move", "inspect.(*yard).fire", "inspect.TestTimeGoesByStageAndSystem.func1"}, names(r.Systems))
	assert.Equal(t, y.Server.Tick(), r.Systems[2].Runs)
	assert.GreaterOrEqual(t, r.Systems[2].Longest, 3*time.Millisecond)
	assert.GreaterOrEqual(t, find(t, r.Stages, func(s Timing) bool { return s.Name == "tick" }).Total, r.Systems[2].Total)

	r = a.Report()
	assert.Subset(t, names(r.Stages), []string{"receive", "reconcile", "tick", "send", "display"})
	assert.Equal(t, r.Systems[2].Runs+a.Stats().ReplayedTicks, r.Systems[0].Runs, "the checker's replays do not count")
}

func TestAStoppedInspectorLetsGo(t *testing.T) {
	y := newYard()
	first := y.open(t, slow)
	a := y.enter("a", nil)
	second := Server(y.Server, nil)
	a.Stop()
	server, client := first.Report(), a.Report()
	y.body.Get(a.truth).Pos.X = 1000
	y.Run(time.Second)

	assert.Equal(t, server, first.Report())
	assert.Equal(t, client, a.Report())
	assert.Positive(t, rangeOf(t, second, "Body.Pos.X").Clamped)
	first.Stop()
	assert.False(t, second.hasStopped())

	b := y.enter("b", nil)
	require.NoError(t, y.Server.Close("over"))
	y.Run(time.Second)
	assert.True(t, second.hasStopped())
	assert.True(t, b.hasStopped())
}

func TestAServerBoundsWhatClientsTellIt(t *testing.T) {
	y := newYard()
	server := y.open(t, slow)
	a := y.enter("a", nil)
	l := a.side.lines()[0].link
	for i := range 200 {
		text := "\x1b[2J" + strings.Repeat("é", 300)
		(&note{
			First:    math.MaxInt64,
			Doubts:   []doubt{{Misprediction{Peer: 9, Tick: []int64{math.MinInt64, math.MaxInt64, 5}[i%3], Field: text, Input: 200}, math.MinInt64}},
			Offences: []Offence{{Peer: 9, Rule: 77, System: string(rune('a'+i)) + text}},
			Ranges:   []usage{{Field: "Life.Points", Max: 999, Numeric: true, Clamped: 5}, {Field: text, Clamped: 1}},
		}).send(l)
		control.SendNote(l, []byte{0xc1, byte(i)})
		y.Run(10 * time.Millisecond)
	}
	y.Run(time.Second)

	r := server.Report()
	assert.Len(t, r.Mispredictions, maxMispredictions)
	assert.Len(t, r.Offences, maxOffences)
	assert.Equal(t, a.ID(), r.Offences[0].Peer)
	assert.Equal(t, a.ID(), r.Mispredictions[0].Peer)
	assert.LessOrEqual(t, len(r.Mispredictions[0].Field), maxText)
	assert.NotContains(t, r.String(), "\x1b")
	assert.Zero(t, rangeOf(t, server, "Life.Points").Max)
	assert.NoError(t, a.Err)
}

func TestTheLongestNotesFit(t *testing.T) {
	y := newYard()
	server := y.open(t, slow)
	l, text, big := y.enter("a", nil).side.lines()[0].link, strings.Repeat("x", maxText), int64(math.MaxInt64)
	var doubts, offences note
	for range doubtsPerNote {
		doubts.Doubts = append(doubts.Doubts, doubt{Misprediction{1 << 31, big, 1 << 31, text, text, text, text, Late}, big})
	}
	for i := range offencesPerNote {
		offences.Offences = append(offences.Offences, Offence{1 << 31, Ownership, text[i:], text, big, big, 1 << 31, text, text, text, text})
	}
	doubts.send(l)
	offences.send(l)
	y.Run(time.Second)
	assert.Len(t, server.Report().Mispredictions, doubtsPerNote)
	assert.Len(t, server.Report().Offences, offencesPerNote)
}

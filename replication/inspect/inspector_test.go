package inspect

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/internal/control"
)

func names(timings []Timing) (all []string) {
	for _, t := range timings {
		all = append(all, t.Name)
	}
	return all
}

func TestTimeGoesByStageAndSystem(t *testing.T) {
	g := newTestGame()
	g.AddServerSystem(func(t *ecs.Tick) {
		for began := time.Now(); t.Number() == 5 && time.Since(began) < 3*time.Millisecond; {
			continue
		}
	})
	server := g.startMatch(t, slow)
	a := g.joinPlayer("a", checked)

	r := server.Report()
	assert.Subset(t, names(r.Stages), []string{"receive", "tick", "capture", "send", "inspector"})
	require.Equal(t, []string{"inspect.(*testGame).move", "inspect.(*testGame).fire", "inspect.TestTimeGoesByStageAndSystem.func1"}, names(r.Systems))
	assert.Equal(t, g.Server.Tick(), r.Systems[2].Runs)
	assert.GreaterOrEqual(t, r.Systems[2].Longest, 3*time.Millisecond)
	assert.GreaterOrEqual(t, find(t, r.Stages, func(s Timing) bool { return s.Name == "tick" }).Total, r.Systems[2].Total)

	r = a.Report()
	assert.Subset(t, names(r.Stages), []string{"receive", "reconcile", "tick", "send", "display"})
	assert.Equal(t, r.Systems[2].Runs+a.Stats().ReplayedTicks, r.Systems[0].Runs, "the checker's replays do not count")
}

func TestAStoppedInspectorLetsGo(t *testing.T) {
	g := newTestGame()
	first := g.startMatch(t, slow)
	a := g.joinPlayer("a", nil)
	second := Server(g.Server, nil)
	a.Stop()
	server, client := first.Report(), a.Report()
	g.body.Get(a.serverEntry).Pos.X = 1000
	g.Run(time.Second)

	assert.Equal(t, server, first.Report())
	assert.Equal(t, client, a.Report())
	assert.Positive(t, rangeOf(t, second, "Body.Pos.X").Clamped)
	first.Stop()
	assert.False(t, second.hasStopped())

	b := g.joinPlayer("b", nil)
	require.NoError(t, g.Server.Close("over"))
	g.Run(time.Second)
	assert.True(t, second.hasStopped())
	assert.True(t, b.hasStopped())
}

func TestAServerBoundsWhatClientsTellIt(t *testing.T) {
	g := newTestGame()
	server := g.startMatch(t, slow)
	a := g.joinPlayer("a", nil)
	l := a.side.sessions()[0].link
	for i := range 200 {
		text := "\x1b[2J" + strings.Repeat("é", 300)
		note{
			First:    math.MaxInt64,
			Queries:  []mispredictionQuery{{Misprediction{Peer: 9, Tick: []int64{math.MinInt64, math.MaxInt64, 5}[i%3], Field: text, Input: 200}, math.MinInt64}},
			Offences: []Offence{{Peer: 9, Rule: 77, System: string(rune('a'+i)) + text}},
			Ranges:   []rangeUpdate{{Field: "Life.Points", Max: 999, Numeric: true, Clamped: 5}, {Field: text, Clamped: 1}},
		}.send(l)
		control.SendNote(l, []byte{0xc1, byte(i)})
		g.Run(10 * time.Millisecond)
	}
	g.Run(time.Second)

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
	g := newTestGame()
	server := g.startMatch(t, slow)
	l, text, big := g.joinPlayer("a", nil).side.sessions()[0].link, strings.Repeat("x", maxText), int64(math.MaxInt64)
	var queries, offences note
	for range queriesPerNote {
		queries.Queries = append(queries.Queries, mispredictionQuery{Misprediction{1 << 31, big, 1 << 31, text, text, text, text, Late}, big})
	}
	for i := range offencesPerNote {
		offences.Offences = append(offences.Offences, Offence{1 << 31, Ownership, text[i:], text, big, big, 1 << 31, text, text, text, text})
	}
	queries.send(l)
	offences.send(l)
	g.Run(time.Second)
	assert.Len(t, server.Report().Mispredictions, queriesPerNote)
	assert.Len(t, server.Report().Offences, offencesPerNote)
}

// BenchmarkServer times a snapshot's two ticks, on a server whose 8 clients each see 1,000 moving entities.
func BenchmarkServer(b *testing.B) {
	for _, inspected := range []bool{false, true} {
		b.Run(fmt.Sprint("inspected=", inspected), func(b *testing.B) {
			g, random := newTestGame(), rand.New(rand.NewPCG(1, 1))
			srv, err := replication.NewServer(g.Game, ecs.NewWorld(), nil)
			require.NoError(b, err)
			var bodies []*Body
			for range 1000 {
				bodies = append(bodies, g.body.Get(srv.Spawn(nil, g.body)))
			}
			clients := make([]*replication.Client, 8)
			for i := range clients {
				clients[i], err = replication.NewClient(g.Game, ecs.NewWorld(), srv.Connect(), nil)
				require.NoError(b, err)
			}
			if inspected {
				Server(srv, nil)
			}
			now := time.Unix(0, 0)
			for b.Loop() {
				b.StopTimer()
				now = now.Add(time.Second / 30)
				for _, body := range bodies {
					body.Pos.X, body.Pos.Y = random.Float32(), random.Float32()
				}
				for _, c := range clients {
					require.NoError(b, c.Update(now))
				}
				b.StartTimer()
				require.NoError(b, srv.Update(now))
			}
		})
	}
}

func TestAPlayerWhoReturnsIsStillInspected(t *testing.T) {
	g := newTestGame()
	server := g.startMatch(t, slow)
	a := g.joinPlayer("a#key", nil)
	g.joinPlayer("b", nil)
	states := func() (all []string) {
		for _, l := range server.side.sessions() {
			all = append(all, l.name+" "+l.state)
			for _, sample := range l.samples {
				assert.GreaterOrEqual(t, min(sample.Sent, sample.Received), 0.0)
			}
		}
		return all
	}
	returnAs := func(name string) {
		a.Input = nil
		a = g.joinPlayer(name, nil)
		note{Offences: []Offence{{System: name, Count: 1}}}.send(a.side.sessions()[0].link)
		g.Run(time.Second)
		assert.Equal(t, a.ID(), find(t, server.Report().Offences, func(o Offence) bool { return o.System == name }).Peer)
	}
	kick := func() {
		p, _ := g.Server.Peer(a.ID())
		p.Kick("out")
	}

	returnAs("takeover#key")
	assert.Equal(t, []string{"takeover#key connected", "b connected"}, states())

	a.Input = nil
	kick()
	g.Run(time.Second)
	returnAs("later#key")
	assert.Equal(t, []string{"later#key connected", "b connected", "takeover#key left"}, states())

	g.onAdmit = kick // so that it leaves and joins in one Update
	returnAs("at once#key")
	assert.Equal(t, []string{"at once#key connected", "b connected", "takeover#key left", "later#key left"}, states())
}

package load

import (
	"fmt"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/bench/internal/crowd"
	"github.com/oyako-net/oyako/replication/transport"
)

// lockstep plays a scene on virtual time, through pipes, with one worker.
type lockstep struct {
	*stage
	audience *audience
	now      time.Time
	// marks are when the last Update began, when the game's work in it began and
	// ended, when it turned to send to its first client, and when it ended.
	marks []time.Time
}

// tapped marks the server's first use of any connection after the game's work.
type tapped struct {
	transport.Conn
	lockstep *lockstep
}

func (t tapped) Info() transport.Info {
	if len(t.lockstep.marks) == 3 {
		t.lockstep.mark()
	}
	return t.Conn.Info()
}

func newLockstep(t testing.TB, scene Scene) *lockstep {
	stage, err := newStage(scene, 1)
	require.NoError(t, err)
	l := &lockstep{stage: stage, audience: newAudience(scene), now: time.Unix(0, 0)}
	l.around = l.mark
	for range scene.Clients {
		near, far := transport.Pipe()
		l.server.Accept(tapped{far, l})
		require.NoError(t, l.audience.join(near))
	}
	l.run(warmTicks)
	require.Len(t, l.players, scene.Clients)
	return l
}

func (l *lockstep) mark() { l.marks = append(l.marks, time.Now()) }

func (l *lockstep) serve() {
	l.now, l.marks = l.now.Add(time.Second/crowd.Rate), l.marks[:0]
	l.mark()
	_ = l.server.Update(l.now) // it fails only once it is closed
	l.mark()
}

func (l *lockstep) run(ticks int) {
	for range ticks {
		l.serve()
		l.audience.frame(l.now, 0, 1)
	}
}

// finish stops the crowd, and checks the sample.
func (l *lockstep) finish(t testing.TB) verdict {
	l.frozen = true
	l.run(crowd.Rate / 2)
	v := l.audience.verdict()
	require.Empty(t, v.Errors)
	require.Len(t, v.Views, l.Sample)
	for _, view := range v.Views {
		require.NoError(t, l.check(view))
	}
	return v
}

func liveBytes() float64 {
	runtime.GC()
	return float64(memStats().HeapAlloc)
}

// BenchmarkTick reports medians of a server's tick and its parts: the game's own work, what is
// done once for the world, and what is done for each client. Its scenes have the same density.
func BenchmarkTick(b *testing.B) {
	for _, entities := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint("entities=", entities), func(b *testing.B) {
			empty := liveBytes()
			l := newLockstep(b, Scene{Clients: 1000, Entities: entities, Sample: 2, Seed: 1})
			var (
				whole, game, world, clients []time.Duration
				allocs                      uint64
			)
			for b.Loop() {
				before := mallocs()
				l.serve()
				allocs += mallocs() - before
				part := func(i int) time.Duration { return l.marks[i+1].Sub(l.marks[i]) }
				whole, game = append(whole, l.marks[4].Sub(l.marks[0])), append(game, part(1))
				world, clients = append(world, part(2)), append(clients, part(0)+part(3))
				l.audience.frame(l.now, 0, 1)
			}
			b.ReportMetric(quantile(whole, 0.5)*1e6, "ns/op")
			b.ReportMetric(quantile(game, 0.5), "game-ms")
			b.ReportMetric(quantile(world, 0.5), "world-ms")
			b.ReportMetric(quantile(clients, 0.5), "clients-ms")
			b.ReportMetric(float64(allocs)/float64(b.N), "allocs/tick")
			b.ReportMetric(l.finish(b).MeanView, "in-view")
			l.audience = nil
			b.ReportMetric((liveBytes()-empty)/1e6, "server-MB")
			runtime.KeepAlive(l)
		})
	}
}

package load

import (
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/bench/internal/crowd"
	"github.com/oyako-net/oyako/replication/transport"
)

// joinsAtOnce stays within the server's limit on handshakes.
const joinsAtOnce = 1000

// virtualMatch plays a scenario on virtual time, through pipes, with one worker.
type virtualMatch struct {
	*simulation
	pool *clientPool
	now  time.Time
	// marks are when the last Update began, when the game's work in it began and
	// ended, when it turned to send to its first client, and when it ended.
	marks []time.Time
}

// tappedConn marks the server's first use of any connection after the game's work.
type tappedConn struct {
	transport.Conn
	match *virtualMatch
}

func (t tappedConn) Info() transport.Info {
	if len(t.match.marks) == 3 {
		t.match.mark()
	}
	return t.Conn.Info()
}

func newVirtualMatch(t testing.TB, scenario Scenario) *virtualMatch {
	sim, err := newSimulation(scenario, 1)
	require.NoError(t, err)
	m := &virtualMatch{simulation: sim, pool: newClientPool(scenario), now: time.Unix(0, 0)}
	m.aroundSystem = m.mark
	for i := range scenario.Clients {
		if i > 0 && i%joinsAtOnce == 0 {
			m.run(crowd.Rate / 2)
		}
		near, far := transport.Pipe()
		m.server.Accept(tappedConn{far, m})
		require.NoError(t, m.pool.join(near))
	}
	m.run(warmUpTicks)
	require.Equal(t, scenario.Clients, len(m.players), "clients that have joined")
	return m
}

func (m *virtualMatch) mark() { m.marks = append(m.marks, time.Now()) }

func (m *virtualMatch) serve() {
	m.now = m.now.Add(time.Second / crowd.Rate)
	m.pool.wan.release(m.now)
	m.marks = m.marks[:0]
	m.mark()
	_ = m.server.Update(m.now) // it fails only once it is closed
	m.mark()
}

func (m *virtualMatch) run(ticks int) {
	for range ticks {
		m.serve()
		m.pool.frame(m.now, 0, 1)
	}
}

// finish freezes the crowd, and checks the full clients.
func (m *virtualMatch) finish(t testing.TB) clientReport {
	m.frozen = true
	m.run(crowd.Rate)
	v := m.pool.report()
	require.Empty(t, v.Errors)
	require.Len(t, v.Views, m.FullClients)
	for _, view := range v.Views {
		require.NoError(t, m.check(view))
	}
	return v
}

func liveBytes() float64 {
	runtime.GC()
	return float64(memStats().HeapAlloc)
}

// BenchmarkTick reports medians of a server's tick and its parts: the game's own work, what is
// done once for the world, and what is done for each client. Its scenarios have the same density.
func BenchmarkTick(b *testing.B) {
	b.Run("entities=10000", benchmarkTick(Scenario{Clients: 1000, Entities: 10_000}))
	b.Run("entities=100000", benchmarkTick(Scenario{Clients: 1000, Entities: 100_000}))
	b.Run("wan", benchmarkTick(Scenario{Clients: 1000, Entities: 10_000, WAN: true}))
	b.Run("clients=5000", benchmarkTick(Scenario{Clients: 5000, Entities: 10_000}))
	b.Run("clients=5000,wan", benchmarkTick(Scenario{Clients: 5000, Entities: 10_000, WAN: true}))
}

func benchmarkTick(scenario Scenario) func(*testing.B) {
	scenario.FullClients, scenario.Seed = 2, 1
	return func(b *testing.B) {
		empty := liveBytes()
		m := newVirtualMatch(b, scenario)
		var (
			whole, game, world, clients []time.Duration
			allocs                      uint64
		)
		sent := m.totals().down
		for b.Loop() {
			before := mallocs()
			m.serve()
			allocs += mallocs() - before
			part := func(i int) time.Duration { return m.marks[i+1].Sub(m.marks[i]) }
			whole = append(whole, m.marks[4].Sub(m.marks[0]))
			game = append(game, part(1))
			world = append(world, part(2))
			clients = append(clients, part(0)+part(3))
			m.pool.frame(m.now, 0, 1)
		}
		b.ReportMetric(quantile(whole, 0.5)*1e6, "ns/op")
		b.ReportMetric(quantile(game, 0.5), "game-ms")
		b.ReportMetric(quantile(world, 0.5), "world-ms")
		b.ReportMetric(quantile(clients, 0.5), "clients-ms")
		b.ReportMetric(float64(allocs)/float64(b.N), "allocs/tick")
		b.ReportMetric(float64(m.totals().down-sent)/float64(b.N*scenario.Clients), "bytes/snapshot")
		b.ReportMetric(m.finish(b).MeanView, "in-view")
		m.pool = nil
		b.ReportMetric((liveBytes()-empty)/1e6, "server-MB")
		runtime.KeepAlive(m)
	}
}

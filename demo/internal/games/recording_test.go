package games

import (
	"bytes"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/demo/internal/kit"
	"github.com/oyako-net/oyako/demo/pong"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/internal/ecs/plantest"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/netsim"
	"github.com/oyako-net/oyako/replication/record"
)

// botMatch starts a demo game with bots, at a round trip of 60 ms.
func botMatch(t testing.TB, g *kit.Game, bots uint64) *netsim.Match {
	m := netsim.NewMatch(t, g.Rules, &netsim.Options{Seed: 1, Conditions: netsim.Conditions{RTT: 60 * time.Millisecond}})
	g.Host(m.Server)
	for seed := range bots {
		p := m.Join(nil)
		p.Input = g.Bot(p.Client, seed)
	}
	return m
}

func recordArena(t testing.TB, length time.Duration) ([]byte, digests) {
	g, file := Arena, new(bytes.Buffer)
	m := botMatch(t, g, 8)
	recorder, truth := record.Start(m.Server, file, nil), digestSnapshots(m.Server)
	m.Run(length)
	recorder.Stop()
	require.NoError(t, recorder.Wait(t.Context()))
	return file.Bytes(), truth
}

const mostForTenMinutes = 5_000_000 // bytes

func TestArenaIsSmallAndReplaysAtEveryTick(t *testing.T) {
	if testing.Short() {
		t.Skip("it plays a match with eight bots")
	}
	file, truth := recordArena(t, 15*time.Second)
	assert.LessOrEqual(t, len(file), mostForTenMinutes/40)
	newViewer(t, Arena.Rules, file).replaysAs(truth)
}

// BenchmarkTenMinutesOfArena first checks the size, and the replay at every tick.
func BenchmarkTenMinutesOfArena(b *testing.B) {
	file, truth := recordArena(b, 10*time.Minute)
	require.LessOrEqual(b, len(file), mostForTenMinutes)
	v := newViewer(b, Arena.Rules, file)
	v.replaysAs(truth)
	v.Client().SetDisabled(0)
	b.Run("seek", func(b *testing.B) {
		random, slowest := rand.New(rand.NewPCG(1, 1)), time.Duration(0)
		for b.Loop() {
			began := time.Now()
			require.NoError(b, v.SeekTo(random.Int64N(36000)))
			slowest = max(slowest, time.Since(began))
			b.StopTimer()
			require.Equal(b, truth[v.Tick()], plantest.Digest(v.Client()))
			b.StartTimer()
		}
		b.ReportMetric(slowest.Seconds()*1000, "slowest-ms")
		b.ReportMetric(float64(len(file)), "file-bytes")
		b.ReportMetric(float64(len(truth)), "frames")
	})
}

func ballIn(t *testing.T, side ecs.Side) pong.Ball {
	inst := plan.InstanceOf(side)
	for _, c := range inst.Components {
		if ball, ok := c.Type.(*donburi.ComponentType[pong.Ball]); ok {
			for e := range ecs.All(inst.World, ball) {
				return ball.GetValue(e)
			}
		}
	}
	require.FailNow(t, "there is no ball")
	return pong.Ball{}
}

// Clients fly pong's ball themselves, ahead of the server, and are corrected only at a paddle.
func TestPongsBallFliesForWatchersAndViewers(t *testing.T) {
	g, file := kit.Games["pong"], new(bytes.Buffer)
	m := botMatch(t, g, 2)
	recorder := record.Start(m.Server, file, nil)
	relay, err := record.NewRelay(g.Rules, m.Server, nil)
	require.NoError(t, err)
	watcher, err := replication.NewClient(g.Rules, ecs.NewWorld(), relay.Server().Connect(), nil)
	require.NoError(t, err)
	truth, watched, viewed := map[int64]pong.Ball{}, map[int64]pong.Ball{}, map[int64]pong.Ball{}
	for i := range 60 + 1200 {
		next := m.Server.Tick() + 1
		m.Until(func() bool { return m.Server.Tick() >= next })
		require.NoError(t, relay.Update(m.Network.Now()))
		require.NoError(t, watcher.Update(m.Network.Now()))
		if i >= 60 {
			truth[m.Server.Tick()] = ballIn(t, m.Server)
			watched[watcher.Tick()] = ballIn(t, watcher)
		}
	}
	recorder.Stop()
	require.NoError(t, recorder.Wait(t.Context()))
	v := newViewer(t, g.Rules, file.Bytes())
	require.NoError(t, v.SeekTo(60))
	v.playToEnd(func() { viewed[v.Client().Tick()] = ballIn(t, v.Client()) })

	for name, shown := range map[string]map[int64]pong.Ball{"watcher": watched, "viewer": viewed} {
		flying, near := 0, 0
		for tick, want := range truth {
			if got, ok := shown[tick]; ok && want.Wait == 0 && want.Vel.Len() > 0 {
				flying++
				if got.Pos.Sub(want.Pos).Len() <= 1.5*want.Vel.Len()/60 {
					near++
				}
			}
		}
		t.Log(name, near, "of", flying)
		assert.Greater(t, flying, 600, name)
		assert.Greater(t, near, flying*9/10, name)
	}
}

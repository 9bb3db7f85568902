package replication_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/netsim"
)

func TestLimitsSlowOneClientAndLoseNothing(t *testing.T) {
	for name, tc := range map[string]struct {
		limits           replication.Limits
		count, size, due int // due is the most that two seconds and the burst let through
	}{
		"messages":  {replication.Limits{Messages: 500}, 4000, 0, 1500 + 150},
		"bytes":     {replication.Limits{Bytes: 20_000}, 150, 1000, 60},
		"datagrams": {replication.Limits{Datagrams: 40}, 300, 1100, 120},
	} {
		t.Run(name, func(t *testing.T) {
			p := partyWith(t, replication.ServerOptions{Limits: tc.limits})
			greedy, modest := p.guest(), p.guest()
			modest.Input = func() { p.walk(modest.Client, float32(modest.Tick()%2)) }
			log := logMemos(p.Server, p.unordered)
			for n := range tc.count {
				require.NoError(t, p.unordered.Send(greedy.Client, ecs.ToServer(), memo{N: n, Data: make([]byte, tc.size)}))
			}
			p.Run(2 * time.Second)
			assert.LessOrEqual(t, len(log.got), tc.due)
			assert.Greater(t, len(log.got), tc.due/4)
			p.Until(log.has(tc.count))
			assert.Equal(t, memoNumbers(tc.count), log.sorted())
			assert.Positive(t, p.peer(greedy.Client).Stats().Dropped)
			assert.Zero(t, p.peer(modest.Client).Stats().Dropped)
		})
	}
}

func TestDefaultLimitsLeaveABusyGameAlone(t *testing.T) {
	p := planParty(t, ecs.TickRate(128), ecs.SendRate(128)).begin(netsim.Options{Conditions: fairWeather})
	g := p.guest()
	g.Input = func() {
		for range 10 {
			require.NoError(t, p.ordered.Send(g.Client, ecs.ToServer(), memo{Data: make([]byte, 100)}))
		}
	}
	p.Run(5 * time.Second)
	assert.Zero(t, p.peer(g.Client).Stats().Dropped)
}

func TestInputsAreClampedToTheirRange(t *testing.T) {
	p := throwParty(t, fairWeather)
	g := p.guest()
	g.Input = func() { p.walk(g.Client, 1000) }
	p.Run(time.Second)
	from := p.spot.Get(p.avatar(g.Client)).X
	p.Run(time.Second)
	assert.EqualValues(t, 60, p.spot.Get(p.avatar(g.Client)).X-from)
}

func TestFastClockBuysNoSpeed(t *testing.T) {
	for _, speed := range []float64{1.05, 2, 10} {
		p := throwParty(t, fairWeather)
		c, start := p.client(p.Network.Dial()), p.Network.Now()
		var last float32
		p.each = func(tick *ecs.Tick) {
			for e := range tick.Each(p.spot) {
				require.LessOrEqual(t, p.spot.Get(e).X-last, float32(1))
				last = p.spot.Get(e).X
			}
		}
		p.drive(10*time.Second, func(now time.Time) {
			p.walk(c, 1)
			require.NoError(t, c.Update(start.Add(time.Duration(speed*float64(now.Sub(start))))))
		})
		assert.LessOrEqual(t, last, float32(p.Server.Tick()))
		assert.Positive(t, last, speed)
	}
}

func TestClientThatStopsReadingGoesUnnoticed(t *testing.T) {
	play := func(stall bool) (path []float32, received replication.Traffic) {
		p := throwParty(t, fairWeather)
		idler, walker := p.guest(), p.guest()
		walker.Input = func() { p.walk(walker.Client, float32(walker.Tick()%3)/2) }
		walker.Draw = func() { path = append(path, p.spot.Get(p.mine(walker.Client)).X) }
		p.each = func(t *ecs.Tick) { p.say(p.ordered, t, ecs.ToAll(), 0) }
		log := logMemos(idler.Client, p.ordered)
		p.Run(time.Second)
		if stall {
			idler.Stall(time.Minute)
		}
		before := p.peer(idler.Client).Stats().Sent.Datagrams
		p.Run(time.Minute)
		if stall {
			assert.Less(t, p.peer(idler.Client).Stats().Sent.Datagrams-before, int64(120), "the server went on talking to nobody")
		}
		received = walker.Stats().Received
		walker.Draw = nil
		p.Converge()
		p.Until(log.has(61 * 60))
		return path, received
	}
	path, received := play(false)
	pathBesideIdler, receivedBesideIdler := play(true)
	assert.Equal(t, path, pathBesideIdler)
	assert.Equal(t, received.Datagrams, receivedBesideIdler.Datagrams)
}

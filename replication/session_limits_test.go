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
			m := startWalkMatchWith(t, replication.ServerOptions{Limits: tc.limits})
			greedy, modest := m.addPlayer(), m.addPlayer()
			modest.Input = func() { m.walk(modest.Client, float32(modest.Tick()%2)) }
			log := logMessages(m.Server, m.unordered)
			for n := range tc.count {
				require.NoError(t, m.unordered.Send(greedy.Client, ecs.ToServer(), messageBody{N: n, Data: make([]byte, tc.size)}))
			}
			m.Run(2 * time.Second)
			assert.LessOrEqual(t, len(log.got), tc.due)
			assert.Greater(t, len(log.got), tc.due/4)
			m.Until(log.has(tc.count))
			assert.Equal(t, numbersBelow(tc.count), log.sorted())
			assert.Positive(t, m.peer(greedy.Client).Stats().Dropped)
			assert.Zero(t, m.peer(modest.Client).Stats().Dropped)
		})
	}
}

func TestDefaultLimitsLeaveABusyGameAlone(t *testing.T) {
	m := declareWalkGame(t, ecs.TickRate(128), ecs.SendRate(128)).start(netsim.Options{Conditions: cleanNet})
	p := m.addPlayer()
	p.Input = func() {
		for range 10 {
			require.NoError(t, m.ordered.Send(p.Client, ecs.ToServer(), messageBody{Data: make([]byte, 100)}))
		}
	}
	m.Run(5 * time.Second)
	assert.Zero(t, m.peer(p.Client).Stats().Dropped)
}

func TestInputsAreClampedToTheirRange(t *testing.T) {
	m := startWalkMatch(t, cleanNet)
	p := m.addPlayer()
	p.Input = func() { m.walk(p.Client, 1000) }
	m.Run(time.Second)
	from := m.position.Get(m.avatar(p.Client)).X
	m.Run(time.Second)
	assert.EqualValues(t, 60, m.position.Get(m.avatar(p.Client)).X-from)
}

func TestFastClockBuysNoSpeed(t *testing.T) {
	for _, speed := range []float64{1.05, 2, 10} {
		m := startWalkMatch(t, cleanNet)
		c, start := m.newClient(m.Network.Dial()), m.Network.Now()
		var last float32
		m.everyTick = func(tick *ecs.Tick) {
			for e := range tick.Each(m.position) {
				require.LessOrEqual(t, m.position.Get(e).X-last, float32(1))
				last = m.position.Get(e).X
			}
		}
		m.runFrames(10*time.Second, func(now time.Time) {
			m.walk(c, 1)
			require.NoError(t, c.Update(start.Add(time.Duration(speed*float64(now.Sub(start))))))
		})
		assert.LessOrEqual(t, last, float32(m.Server.Tick()))
		assert.Positive(t, last, speed)
	}
}

func TestClientThatStopsReadingGoesUnnoticed(t *testing.T) {
	play := func(stall bool) (path []float32, received replication.Traffic) {
		m := startWalkMatch(t, cleanNet)
		idler, walker := m.addPlayer(), m.addPlayer()
		walker.Input = func() { m.walk(walker.Client, float32(walker.Tick()%3)/2) }
		walker.Draw = func() { path = append(path, m.position.Get(m.mine(walker.Client)).X) }
		m.everyTick = func(t *ecs.Tick) { m.send(m.ordered, t, ecs.ToAll(), 0) }
		log := logMessages(idler.Client, m.ordered)
		m.Run(time.Second)
		if stall {
			idler.Stall(time.Minute)
		}
		before := m.peer(idler.Client).Stats().Sent.Datagrams
		m.Run(time.Minute)
		if stall {
			assert.Less(t, m.peer(idler.Client).Stats().Sent.Datagrams-before, int64(120), "the server went on talking to nobody")
		}
		received = walker.Stats().Received
		walker.Draw = nil
		m.Converge()
		m.Until(log.has(61 * 60))
		return path, received
	}
	path, received := play(false)
	pathBesideIdler, receivedBesideIdler := play(true)
	assert.Equal(t, path, pathBesideIdler)
	assert.Equal(t, received.Datagrams, receivedBesideIdler.Datagrams)
}

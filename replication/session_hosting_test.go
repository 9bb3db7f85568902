package replication_test

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/netsim"
)

func TestHostAndRemotePlayerTakeTheSamePath(t *testing.T) {
	m := declareWalkGame(t)
	// The script is a matter of the tick, so that it cannot depend on when frames fall.
	script := func(tick int64) float32 {
		if tick < 240 || tick > 480 {
			return 0
		}
		return float32(tick*37%129-50) / 100
	}
	paths := map[ecs.PeerID][]float32{}
	m.everyTick = func(t *ecs.Tick) {
		for e := range t.Each(m.position) {
			if t.Number() > 200 {
				paths[ecs.Owner(e)] = append(paths[ecs.Owner(e)], m.position.Get(e).X)
			}
		}
	}
	m.start(netsim.Options{Conditions: cleanNet})
	host, remote := m.newClient(m.Server.Connect()), m.newClient(m.Network.Dial())
	// Frames come faster than ticks, so that none runs two.
	for range 10 * 240 {
		m.Run(frameTime / 4)
		for _, c := range []*replication.Client{host, remote} {
			m.walk(c, script(c.Tick()+1))
			require.NoError(t, c.Update(m.Network.Now()))
		}
	}
	assert.Equal(t, paths[host.ID()], paths[remote.ID()])
	assert.Greater(t, m.position.Get(m.mine(host)).X, float32(20))
	assert.Equal(t, m.position.Get(m.mine(host)), m.position.Get(m.mine(remote)))
	assert.Zero(t, host.Stats().Corrections+remote.Stats().Corrections)
}

func TestSinglePlayerNeedsNoNetworkAndSurvivesSleep(t *testing.T) {
	m := declareWalkGame(t)
	srv, err := replication.NewServer(m.game, ecs.NewWorld(), nil)
	require.NoError(t, err)
	m.trackPlayers(srv)
	now := time.Unix(0, 0)
	require.NoError(t, srv.Update(now))
	c := m.newClient(srv.Connect())

	// Loading takes a minute; later the whole process sleeps, at each phase of its sending, and hitches.
	for _, pause := range []time.Duration{time.Minute, time.Hour, time.Hour, time.Second} {
		now = now.Add(pause)
		for range 121 {
			now = now.Add(frameTime)
			m.walk(c, 1)
			require.NoError(t, srv.Update(now))
			require.NoError(t, c.Update(now))
		}
		assert.InDelta(t, c.Tick()-20, m.position.Get(m.mine(c)).X, 20)
		assert.InDelta(t, srv.Tick(), c.Tick(), 8)
		assert.Less(t, c.Stats().RTT, 50*time.Millisecond)
	}
	_, err = replication.NewClient(m.game, srv.World(), srv.Connect(), nil)
	assert.ErrorContains(t, err, "one of its own")
}

func TestHostCatchesUpWithAServerThatDidNotStall(t *testing.T) {
	m := startWalkMatch(t, cleanNet)
	host := m.newClient(m.Server.Connect())
	frame := func(now time.Time) {
		m.walk(host, float32(host.Tick()%2))
		require.NoError(t, host.Update(now))
	}
	m.runFrames(2*time.Second, frame)
	m.Run(30 * time.Second)
	m.runFrames(time.Second, frame)
	late := m.peer(host).Stats().LateInputs
	m.runFrames(time.Second, frame)
	assert.Equal(t, late, m.peer(host).Stats().LateInputs)
	assert.InDelta(t, m.Server.Tick(), host.Tick(), 8)
	assert.InDelta(t, m.Server.Tick(), host.ShownTick(), 10)
}

func TestClientAndServerThatSleptTogetherAgreeOnTheTick(t *testing.T) {
	for _, rtt := range []time.Duration{0, 100 * time.Millisecond} {
		for _, sleepAt := range []int{16, 17, 120, 121} {
			m := declareWalkGame(t)
			srv, err := replication.NewServer(m.game, ecs.NewWorld(), nil)
			require.NoError(t, err)
			network := netsim.NewNetwork(0, netsim.Conditions{RTT: rtt})
			srv.Listen(network.Listener())
			c := m.newClient(network.Dial())
			for frame := range sleepAt + 60 {
				network.Advance(frameTime)
				if frame == sleepAt {
					network.Advance(time.Hour)
				}
				require.NoError(t, errors.Join(srv.Update(network.Now()), c.Update(network.Now())))
			}
			assert.InDelta(t, srv.Tick(), c.Tick(), 12, "a second after frame %d, at %v", sleepAt, rtt)
			assert.Less(t, c.Stats().RTT, rtt+50*time.Millisecond)
		}
	}
}

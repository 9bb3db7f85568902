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
	p := planParty(t)
	// The script is a matter of the tick, so that it cannot depend on when frames fall.
	script := func(tick int64) float32 {
		if tick < 240 || tick > 480 {
			return 0
		}
		return float32(tick*37%129-50) / 100
	}
	paths := map[ecs.PeerID][]float32{}
	p.each = func(t *ecs.Tick) {
		for e := range t.Each(p.spot) {
			if t.Number() > 200 {
				paths[ecs.Owner(e)] = append(paths[ecs.Owner(e)], p.spot.Get(e).X)
			}
		}
	}
	p.begin(netsim.Options{Conditions: fairWeather})
	host, remote := p.client(p.Server.Connect()), p.client(p.Network.Dial())
	// Frames come faster than ticks, so that none runs two.
	for range 10 * 240 {
		p.Run(partyFrame / 4)
		for _, c := range []*replication.Client{host, remote} {
			p.walk(c, script(c.Tick()+1))
			require.NoError(t, c.Update(p.Network.Now()))
		}
	}
	assert.Equal(t, paths[host.ID()], paths[remote.ID()])
	assert.Greater(t, p.spot.Get(p.mine(host)).X, float32(20))
	assert.Equal(t, p.spot.Get(p.mine(host)), p.spot.Get(p.mine(remote)))
	assert.Zero(t, host.Stats().Corrections+remote.Stats().Corrections)
}

func TestSinglePlayerNeedsNoNetworkAndSurvivesSleep(t *testing.T) {
	p := planParty(t)
	srv, err := replication.NewServer(p.game, ecs.NewWorld(), nil)
	require.NoError(t, err)
	p.welcome(srv)
	now := time.Unix(0, 0)
	require.NoError(t, srv.Update(now))
	c := p.client(srv.Connect())

	// Loading takes a minute; later the whole process sleeps, at each phase of its sending, and hitches.
	for _, pause := range []time.Duration{time.Minute, time.Hour, time.Hour, time.Second} {
		now = now.Add(pause)
		for range 121 {
			now = now.Add(partyFrame)
			p.walk(c, 1)
			require.NoError(t, srv.Update(now))
			require.NoError(t, c.Update(now))
		}
		assert.InDelta(t, c.Tick()-20, p.spot.Get(p.mine(c)).X, 20)
		assert.InDelta(t, srv.Tick(), c.Tick(), 8)
		assert.Less(t, c.Stats().RTT, 50*time.Millisecond)
	}
	_, err = replication.NewClient(p.game, srv.World(), srv.Connect(), nil)
	assert.ErrorContains(t, err, "one of its own")
}

func TestHostCatchesUpWithAServerThatDidNotStall(t *testing.T) {
	p := throwParty(t, fairWeather)
	host := p.client(p.Server.Connect())
	frame := func(now time.Time) {
		p.walk(host, float32(host.Tick()%2))
		require.NoError(t, host.Update(now))
	}
	p.drive(2*time.Second, frame)
	p.Run(30 * time.Second)
	p.drive(time.Second, frame)
	late := p.peer(host).Stats().LateInputs
	p.drive(time.Second, frame)
	assert.Equal(t, late, p.peer(host).Stats().LateInputs)
	assert.InDelta(t, p.Server.Tick(), host.Tick(), 8)
	assert.InDelta(t, p.Server.Tick(), host.ShownTick(), 10)
}

func TestClientAndServerThatSleptTogetherAgreeOnTheTick(t *testing.T) {
	p := planParty(t)
	srv, err := replication.NewServer(p.game, ecs.NewWorld(), nil)
	require.NoError(t, err)
	network := netsim.NewNetwork(0, netsim.Conditions{})
	srv.Listen(network.Listener())
	c := p.client(network.Dial())
	for frame := range 900 {
		if network.Advance(partyFrame); frame == 120 || frame == 241 {
			network.Advance(time.Hour)
		}
		require.NoError(t, errors.Join(srv.Update(network.Now()), c.Update(network.Now())))
	}
	assert.InDelta(t, srv.Tick(), c.Tick(), 8)
	assert.Less(t, c.Stats().RTT, 50*time.Millisecond)
}

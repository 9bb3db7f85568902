package replication_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/netsim"
	"github.com/oyako-net/oyako/replication/transport"
)

func TestResumeLeavesNoGhostsAndNoDuplicates(t *testing.T) {
	p := throwParty(t, foulWeather)
	g, watcher, doomed := p.guest(), p.guest(), p.prop()
	p.Converge()
	id, me, peer := g.ID(), p.mine(g.Client).Entity(), p.peer(g.Client)
	spawns, despawns := 0, 0
	for _, c := range p.Players {
		c.OnJoin(func(ecs.PeerID) { assert.Fail(t, "a player joined twice") })
		c.OnSpawn(func(*donburi.Entry) { spawns++ })
		c.OnDespawn(func(replication.Departure) { despawns++ })
	}

	g.Conn.Break()
	assert.ErrorIs(t, p.failure(g), replication.ErrInterrupted)
	doomed.Remove()
	p.Run(12 * time.Second)
	p.prop()
	assert.False(t, peer.Connected())
	g.Reconnect()
	g.Input = func() { p.walk(g.Client, 1) }
	p.Run(2 * time.Second)
	p.Converge()

	assert.Equal(t, id, g.ID())
	assert.Same(t, peer, p.peer(g.Client))
	assert.True(t, peer.Connected())
	assert.Equal(t, me, p.mine(g.Client).Entity())
	assert.Greater(t, p.spot.Get(p.avatar(g.Client)).X, float32(60))
	assert.Equal(t, []int{2, 2, 3, 3}, []int{spawns, despawns, g.World().Len(), watcher.World().Len()})
	assert.Empty(t, p.left)
}

func TestReliableMessagesArriveOnceAcrossResumes(t *testing.T) {
	eachMemoRoute(t, netsim.Options{Conditions: foulWeather}, func(t *testing.T, r memoRoute) {
		const count = 2000
		ordered, unordered := logMemos(r.to, r.ordered), logMemos(r.to, r.unordered)
		for n := range count {
			switch n % 200 {
			case 50:
				r.player.Conn.Break()
			case 100, 150, 151:
				r.Network.SetMTU(transport.MinMTU + n%600)
				r.player.Reconnect()
			}
			r.post(r.ordered, n)
			r.post(r.unordered, n)
			r.Run(partyFrame)
		}
		r.Run(5 * time.Second)
		assert.Equal(t, memoNumbers(count), ordered.got)
		assert.Equal(t, memoNumbers(count), unordered.sorted())
	})
}

func TestUnreliableMessagesDoNotWaitForAResume(t *testing.T) {
	eachMemoRoute(t, netsim.Options{Conditions: fairWeather}, func(t *testing.T, r memoRoute) {
		log := logMemos(r.to, r.unreliable)
		r.player.Conn.Break()
		r.Run(time.Second)
		for range 100 {
			require.NoError(t, r.unreliable.Send(r.from, r.address, memo{Data: make([]byte, 100_000)}))
		}
		r.player.Reconnect()
		r.Run(3 * time.Second)
		assert.Empty(t, log.got)
	})
}

func TestResumeOnAnotherTransportBeforeTheServerHasNoticed(t *testing.T) {
	p := throwParty(t, fairWeather)
	g := p.guest()
	g.Conn.Outage(time.Hour)
	p.Run(3 * time.Second)
	require.True(t, p.peer(g.Client).Connected())
	require.NoError(t, g.Resume(p.Server.Connect()))
	p.prop()
	p.Run(200 * time.Millisecond)
	assert.Equal(t, "pipe", p.peer(g.Client).Stats().Transport)
	assert.Equal(t, "pipe", g.Stats().Transport)
	p.Converge()
	assert.Empty(t, p.left)
}

func TestSlowAttemptCannotDisplaceALaterOne(t *testing.T) {
	p := throwParty(t, fairWeather)
	g := p.guest()
	g.Conn.Break()
	g.Reconnect()
	g.Conn.SetConditions(netsim.Conditions{RTT: 2 * time.Second})
	p.Run(100 * time.Millisecond)
	g.Reconnect()
	p.Run(5 * time.Second)
	require.NoError(t, g.Err)
	assert.Empty(t, p.left)
}

func TestFailedAttemptDoesNotEndTheSession(t *testing.T) {
	p := throwParty(t, fairWeather)
	g := p.guest()
	g.Reconnect()
	g.Conn.Break()
	assert.ErrorIs(t, p.failure(g), replication.ErrInterrupted)
	p.Run(time.Second)
	g.Reconnect()
	p.prop()
	p.Converge()
	assert.Empty(t, p.left)
}

func TestNobodyElseCanTakeAPlace(t *testing.T) {
	p := throwParty(t, fairWeather)
	g := p.guest()
	peer := p.peer(g.Client)
	g.Conn.Break()
	var ticket []byte
	thief := p.Network.Dial()
	require.NoError(t, g.Resume(forgingConn{thief, func(datagram []byte) []byte {
		ticket = append(ticket[:0], datagram...)
		datagram[7] ^= 1
		return datagram
	}}))
	assert.ErrorIs(t, p.failure(g), replication.ErrNotAdmitted)
	assert.False(t, peer.Connected())
	assert.NotEqual(t, g.ID(), p.guest().ID())

	// The place has been kept for the right secret.
	require.NoError(t, p.Server.Connect().Send(ticket))
	p.Run(time.Second)
	assert.True(t, peer.Connected())
}

func TestResumeIsRefusedOnceThePlaceHasGone(t *testing.T) {
	for name, tc := range map[string]struct {
		grace, away time.Duration
		kick        bool
	}{
		"after the default grace": {away: 15100 * time.Millisecond},
		"after a short one":       {grace: time.Second, away: 1100 * time.Millisecond},
		"without any":             {grace: -1, away: 50 * time.Millisecond},
		"after a kick":            {kick: true},
	} {
		t.Run(name, func(t *testing.T) {
			p := partyWith(t, replication.ServerOptions{Grace: tc.grace})
			g := p.guest()
			if g.Conn.Break(); tc.kick {
				p.peer(g.Client).Kick("")
			}
			p.Run(tc.away)
			g.Reconnect()
			assert.ErrorIs(t, p.failure(g), replication.ErrNotAdmitted)
			assert.Contains(t, p.left, g.ID())
			assert.Zero(t, p.Server.World().Len())

			// Joining afresh with the same world leaves nothing of the old session in it.
			again, err := replication.NewClient(p.game, g.World(), p.Network.Dial(), nil)
			require.NoError(t, err)
			g.Client = again
			p.Converge()
			assert.Equal(t, 1, again.World().Len())
		})
	}
}

func TestResumeIntoAnotherLevel(t *testing.T) {
	p := throwParty(t, fairWeather)
	g := p.guest()
	g.Conn.Break()
	p.Server.ChangeLevel("cellar")
	p.prop()
	p.Run(5 * time.Second)
	g.Reconnect()
	p.Converge()
	assert.Equal(t, "cellar", g.Level())
}

func TestBreakBeforeAdmissionIsFinal(t *testing.T) {
	p := throwParty(t, fairWeather)
	g := p.Join(nil)
	g.Conn.Break()
	assert.ErrorIs(t, p.failure(g), replication.ErrClosed)
	assert.Error(t, g.Resume(p.Network.Dial()))
}

func TestOutageIsNotTakenForANarrowPath(t *testing.T) {
	eachMemoRoute(t, netsim.Options{Conditions: fairWeather}, func(t *testing.T, r memoRoute) {
		log := logMemos(r.to, r.ordered)
		r.Run(2 * time.Second)
		r.player.Conn.Outage(4 * time.Second)
		r.Run(4 * time.Second)
		require.NoError(t, r.ordered.Send(r.from, r.address, memo{Data: make([]byte, 200_000)}))
		r.Run(3500 * time.Millisecond)
		assert.Len(t, log.got, 1)
	})
}

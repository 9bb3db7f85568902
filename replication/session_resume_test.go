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

func TestResumeLeavesNoStaleEntitiesAndNoDuplicates(t *testing.T) {
	m := startWalkMatch(t, lossyNet)
	p, observer, doomed := m.addPlayer(), m.addPlayer(), m.spawnUnowned()
	m.Converge()
	id, me, peer := p.ID(), m.mine(p.Client).Entity(), m.peer(p.Client)
	spawns, despawns := 0, 0
	for _, c := range m.Players {
		c.OnJoin(func(ecs.PeerID) { assert.Fail(t, "a player joined twice") })
		c.OnSpawn(func(*donburi.Entry) { spawns++ })
		c.OnDespawn(func(replication.Departure) { despawns++ })
	}

	p.Conn.Break()
	assert.ErrorIs(t, m.waitForError(p), replication.ErrInterrupted)
	doomed.Remove()
	m.Run(12 * time.Second)
	m.spawnUnowned()
	assert.False(t, peer.Connected())
	p.Reconnect()
	p.Input = func() { m.walk(p.Client, 1) }
	m.Run(2 * time.Second)
	m.Converge()

	assert.Equal(t, id, p.ID())
	assert.Same(t, peer, m.peer(p.Client))
	assert.True(t, peer.Connected())
	assert.Equal(t, me, m.mine(p.Client).Entity())
	assert.Greater(t, m.position.Get(m.avatar(p.Client)).X, float32(60))
	assert.Equal(t, []int{2, 2, 3, 3}, []int{spawns, despawns, p.World().Len(), observer.World().Len()})
	assert.Empty(t, m.left)
}

func TestReliableMessagesArriveOnceAcrossResumes(t *testing.T) {
	eachRoute(t, netsim.Options{Conditions: lossyNet}, func(t *testing.T, r route) {
		const count = 2000
		ordered, unordered := logMessages(r.to, r.ordered), logMessages(r.to, r.unordered)
		for n := range count {
			switch n % 200 {
			case 50:
				r.player.Conn.Break()
			case 100, 150, 151:
				r.Network.SetMTU(transport.MinMTU + n%600)
				r.player.Reconnect()
			}
			r.sendNumber(r.ordered, n)
			r.sendNumber(r.unordered, n)
			r.Run(frameTime)
		}
		r.Run(5 * time.Second)
		assert.Equal(t, numbersBelow(count), ordered.got)
		assert.Equal(t, numbersBelow(count), unordered.sorted())
	})
}

func TestUnreliableMessagesDoNotWaitForAResume(t *testing.T) {
	eachRoute(t, netsim.Options{Conditions: cleanNet}, func(t *testing.T, r route) {
		log := logMessages(r.to, r.unreliable)
		r.player.Conn.Break()
		r.Run(time.Second)
		for range 100 {
			require.NoError(t, r.unreliable.Send(r.from, r.address, messageBody{Data: make([]byte, 100_000)}))
		}
		r.player.Reconnect()
		r.Run(3 * time.Second)
		assert.Empty(t, log.got)
	})
}

func TestResumeOnAnotherTransportBeforeTheServerHasNoticed(t *testing.T) {
	m := startWalkMatch(t, cleanNet)
	p := m.addPlayer()
	p.Conn.Outage(time.Hour)
	m.Run(3 * time.Second)
	require.True(t, m.peer(p.Client).Connected())
	require.NoError(t, p.Resume(m.Server.Connect()))
	m.spawnUnowned()
	m.Run(200 * time.Millisecond)
	assert.Equal(t, "pipe", m.peer(p.Client).Stats().Transport)
	assert.Equal(t, "pipe", p.Stats().Transport)
	m.Converge()
	assert.Empty(t, m.left)
}

func TestSlowAttemptCannotDisplaceALaterOne(t *testing.T) {
	m := startWalkMatch(t, cleanNet)
	p := m.addPlayer()
	p.Conn.Break()
	p.Reconnect()
	p.Conn.SetConditions(netsim.Conditions{RTT: 2 * time.Second})
	m.Run(100 * time.Millisecond)
	p.Reconnect()
	m.Run(5 * time.Second)
	require.NoError(t, p.Err)
	assert.Empty(t, m.left)
}

func TestFailedAttemptDoesNotEndTheSession(t *testing.T) {
	m := startWalkMatch(t, cleanNet)
	p := m.addPlayer()
	p.Reconnect()
	p.Conn.Break()
	assert.ErrorIs(t, m.waitForError(p), replication.ErrInterrupted)
	m.Run(time.Second)
	p.Reconnect()
	m.spawnUnowned()
	m.Converge()
	assert.Empty(t, m.left)
}

func TestNobodyElseCanTakeAPlace(t *testing.T) {
	m := startWalkMatch(t, cleanNet)
	p := m.addPlayer()
	peer := m.peer(p.Client)
	p.Conn.Break()
	var ticket []byte
	thief := m.Network.Dial()
	require.NoError(t, p.Resume(forgingConn{thief, func(datagram []byte) []byte {
		ticket = append(ticket[:0], datagram...)
		datagram[7] ^= 1
		return datagram
	}}))
	assert.ErrorIs(t, m.waitForError(p), replication.ErrNotAdmitted)
	assert.False(t, peer.Connected())
	assert.NotEqual(t, p.ID(), m.addPlayer().ID())

	// The place has been kept for the right secret.
	require.NoError(t, m.Server.Connect().Send(ticket))
	m.Run(time.Second)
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
			m := startWalkMatchWith(t, replication.ServerOptions{Grace: tc.grace})
			p := m.addPlayer()
			p.Conn.Break()
			if tc.kick {
				m.peer(p.Client).Kick("")
			}
			m.Run(tc.away)
			p.Reconnect()
			assert.ErrorIs(t, m.waitForError(p), replication.ErrNotAdmitted)
			assert.Contains(t, m.left, p.ID())
			assert.Zero(t, m.Server.World().Len())

			// Joining afresh with the same world leaves nothing of the old session in it.
			again, err := replication.NewClient(m.game, p.World(), m.Network.Dial(), nil)
			require.NoError(t, err)
			p.Client = again
			m.Converge()
			assert.Equal(t, 1, again.World().Len())
		})
	}
}

func TestResumeIntoAnotherLevel(t *testing.T) {
	m := startWalkMatch(t, cleanNet)
	p := m.addPlayer()
	p.Conn.Break()
	m.Server.ChangeLevel("cellar")
	m.spawnUnowned()
	m.Run(5 * time.Second)
	p.Reconnect()
	m.Converge()
	assert.Equal(t, "cellar", p.Level())
}

func TestBreakBeforeAdmissionIsFinal(t *testing.T) {
	m := startWalkMatch(t, cleanNet)
	p := m.Join(nil)
	p.Conn.Break()
	assert.ErrorIs(t, m.waitForError(p), replication.ErrClosed)
	assert.Error(t, p.Resume(m.Network.Dial()))
}

func TestOutageIsNotTakenForANarrowPath(t *testing.T) {
	eachRoute(t, netsim.Options{Conditions: cleanNet}, func(t *testing.T, r route) {
		log := logMessages(r.to, r.ordered)
		r.Run(2 * time.Second)
		r.player.Conn.Outage(4 * time.Second)
		r.Run(4 * time.Second)
		require.NoError(t, r.ordered.Send(r.from, r.address, messageBody{Data: make([]byte, 200_000)}))
		r.Run(3500 * time.Millisecond)
		assert.Len(t, log.got, 1)
	})
}

func TestTheServerHearsOfABreakAndOfTheReturn(t *testing.T) {
	m := netsim.NewMatch(t, ecs.NewGame("breaks"), nil)
	var heard []bool
	m.Server.OnConnectionChange(func(p *replication.Peer) { heard = append(heard, p.Connected()) })
	p := m.Join(nil)
	m.Run(time.Second)
	p.Conn.Break()
	m.Run(time.Second)
	assert.Equal(t, []bool{false}, heard)
	p.Reconnect()
	m.Run(time.Second)
	assert.Equal(t, []bool{false, true}, heard)

	p.Reconnect() // with no break
	m.Run(time.Second)
	p.Leave()
	m.Run(time.Second)
	assert.Len(t, heard, 2)
}

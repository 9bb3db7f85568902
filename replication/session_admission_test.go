package replication_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/netsim"
	"github.com/oyako-net/oyako/replication/transport"
)

func startWalkMatchWith(t testing.TB, opts replication.ServerOptions) *walkMatch {
	return declareWalkGame(t).start(netsim.Options{Conditions: cleanNet, Server: &opts})
}

// waitForError waits for a player's Update to fail.
func (m *walkMatch) waitForError(p *netsim.Player) error {
	m.Until(func() bool { return p.Err != nil })
	return p.Err
}

func TestAdmissionHookSaysWhoOrWhyNot(t *testing.T) {
	token := strings.Repeat("k", 8<<10)
	var seen []replication.Applicant
	m := startWalkMatchWith(t, replication.ServerOptions{Admit: func(a replication.Applicant) (replication.Identity, error) {
		seen = append(seen, a)
		if a.Token != token {
			return replication.Identity{}, errors.New("not on the list")
		}
		return replication.Identity{Name: "first", Data: 7}, nil
	}})
	m.Network.SetConditions(lossyNet)
	uninvited := m.Join(&netsim.PlayerOptions{Client: &replication.ClientOptions{Token: "please"}})
	assert.ErrorIs(t, m.waitForError(uninvited), replication.ErrNotAdmitted)
	assert.ErrorContains(t, uninvited.Err, "not on the list")
	assert.Zero(t, uninvited.World().Len())
	assert.Empty(t, m.left)

	invited := m.Join(&netsim.PlayerOptions{Client: &replication.ClientOptions{Token: token}})
	m.Until(func() bool { return invited.ID() != ecs.Nobody })
	assert.Equal(t, replication.Identity{Name: "first", Data: 7}, m.peer(invited.Client).Identity())
	assert.Equal(t, []replication.Applicant{
		{Token: "please", Transport: "netsim", Remote: "client-1"}, {Token: token, Transport: "netsim", Remote: "client-2"},
	}, seen)
}

func TestPlayerLimitCountsThoseWhoMayResume(t *testing.T) {
	m := startWalkMatchWith(t, replication.ServerOptions{MaxPlayers: 2})
	a, b := m.addPlayer(), m.addPlayer()
	a.Conn.Break()
	err := m.waitForError(m.Join(nil))
	assert.ErrorIs(t, err, replication.ErrNotAdmitted)
	assert.ErrorContains(t, err, "full (2 players)")
	a.Reconnect()
	b.Leave()
	m.Run(time.Second)
	assert.EqualValues(t, 3, m.addPlayer().ID())
	assert.NoError(t, a.Err)
}

func TestKickTellsWhyAndEndsTheSession(t *testing.T) {
	m := startWalkMatch(t, cleanNet)
	rude, polite := m.addPlayer(), m.addPlayer()
	log, peer := logMessages(rude.Client, m.ordered), m.peer(rude.Client)
	m.send(m.ordered, m.Server, ecs.ToPeer(rude.ID()), 0)
	peer.Kick("manners")
	peer.Kick("again")

	goodbye, ok := errors.AsType[*transport.GoodbyeError](m.waitForError(rude))
	require.True(t, ok)
	assert.Equal(t, "manners", goodbye.Reason)
	assert.Equal(t, []int{0}, log.got)
	assert.ErrorIs(t, m.left[rude.ID()], replication.ErrKicked)
	assert.False(t, peer.Connected())
	assert.ErrorContains(t, rude.Resume(m.Network.Dial()), "cannot be resumed")
	rude.Leave()
	m.Converge()
	assert.Equal(t, 1, polite.World().Len())
}

func TestOtherWireVersionIsRefusedByName(t *testing.T) {
	m := startWalkMatch(t, cleanNet)
	c := m.newClient(forgingConn{m.Network.Dial(), func(datagram []byte) []byte { return append([]byte{99}, datagram[1:]...) }})
	var err error
	m.runFrames(time.Second, func(now time.Time) { err = c.Update(now) })
	assert.ErrorIs(t, err, replication.ErrNotAdmitted)
	assert.ErrorIs(t, err, replication.ErrMismatch)
	assert.ErrorContains(t, err, "99 on the client")
}

func TestOtherDeclarationIsRefusedWithTheDifference(t *testing.T) {
	m, other := startWalkMatch(t, lossyNet), declareWalkGame(t)
	ecs.Message[string](other.game, ecs.Ordered, ecs.Name("novelty"))
	c := other.newClient(m.Network.Dial())
	var err error
	m.runFrames(5*time.Second, func(now time.Time) { err = c.Update(now) })
	assert.ErrorIs(t, err, replication.ErrMismatch)
	assert.ErrorContains(t, err, "novelty")
	assert.Zero(t, m.Server.World().Len())
}

func TestSilentConnectionsAreClosedAndKeepNobodyOut(t *testing.T) {
	m := startWalkMatch(t, cleanNet)
	var silent []transport.Conn
	for range 2100 {
		silent = append(silent, m.Server.Connect())
	}
	m.addPlayer()
	_, err := silent[0].Receive()
	assert.ErrorContains(t, err, "busy")
	_, err = silent[2099].Receive()
	assert.NoError(t, err)
	m.Run(11 * time.Second)
	_, err = silent[2099].Receive()
	assert.ErrorContains(t, err, "in time")
}

func TestClientGivesUpOnAServerThatDoesNotAnswer(t *testing.T) {
	m := startWalkMatch(t, cleanNet)
	conn, _ := transport.Pipe()
	c, err := m.newClient(conn), error(nil)
	m.runFrames(29*time.Second, func(now time.Time) { require.NoError(t, c.Update(now)) })
	m.runFrames(2*time.Second, func(now time.Time) { err = c.Update(now) })
	assert.ErrorIs(t, err, replication.ErrClosed)
	assert.ErrorContains(t, err, "did not answer")
}

func TestSilentClientTimesOut(t *testing.T) {
	m := startWalkMatchWith(t, replication.ServerOptions{IdleTimeout: 20 * time.Second})
	p := m.addPlayer()
	p.Stall(21 * time.Second)
	m.Run(19 * time.Second)
	assert.Empty(t, m.left)
	assert.ErrorContains(t, m.waitForError(p), "silent")
	assert.ErrorIs(t, m.left[p.ID()], transport.ErrClosed)
}

func TestMistakesInSessionOptionsAreNamed(t *testing.T) {
	game := declareWalkGame(t).game
	for want, opts := range map[string]replication.ServerOptions{
		"MaxPlayers is -1":  {MaxPlayers: -1},
		"Budget is 10":      {Budget: 10},
		"IdleTimeout is 5n": {IdleTimeout: 5},
		"Datagrams is -1":   {Limits: replication.Limits{Datagrams: -1}},
		"Bytes is 1":        {Limits: replication.Limits{Bytes: 1}},
		"Messages is -1":    {Limits: replication.Limits{Messages: -1}},
	} {
		_, err := replication.NewServer(game, ecs.NewWorld(), &opts)
		assert.ErrorContains(t, err, want)
	}
	conn, _ := transport.Pipe()
	_, err := replication.NewClient(game, ecs.NewWorld(), conn, &replication.ClientOptions{Token: strings.Repeat("k", 8<<10+1)})
	assert.ErrorContains(t, err, "Token is 8193 bytes")
}

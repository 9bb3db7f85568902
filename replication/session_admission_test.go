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

func partyWith(t testing.TB, opts replication.ServerOptions) *party {
	return planParty(t).begin(netsim.Options{Conditions: fairWeather, Server: &opts})
}

// failure waits for a player's Update to fail.
func (p *party) failure(g *netsim.Player) error {
	p.Until(func() bool { return g.Err != nil })
	return g.Err
}

func TestAdmissionHookSaysWhoOrWhyNot(t *testing.T) {
	token := strings.Repeat("k", 8<<10)
	var seen []replication.Applicant
	p := partyWith(t, replication.ServerOptions{Admit: func(a replication.Applicant) (replication.Identity, error) {
		if seen = append(seen, a); a.Token != token {
			return replication.Identity{}, errors.New("not on the list")
		}
		return replication.Identity{Name: "first", Data: 7}, nil
	}})
	p.Network.SetConditions(foulWeather)
	crasher := p.Join(&netsim.PlayerOptions{Client: &replication.ClientOptions{Token: "please"}})
	assert.ErrorIs(t, p.failure(crasher), replication.ErrNotAdmitted)
	assert.ErrorContains(t, crasher.Err, "not on the list")
	assert.Zero(t, crasher.World().Len())
	assert.Empty(t, p.left)

	invited := p.Join(&netsim.PlayerOptions{Client: &replication.ClientOptions{Token: token}})
	p.Until(func() bool { return invited.ID() != ecs.Nobody })
	assert.Equal(t, replication.Identity{Name: "first", Data: 7}, p.peer(invited.Client).Identity())
	assert.Equal(t, []replication.Applicant{
		{Token: "please", Transport: "netsim", Remote: "client-1"}, {Token: token, Transport: "netsim", Remote: "client-2"},
	}, seen)
}

func TestPlayerLimitCountsThoseWhoMayResume(t *testing.T) {
	p := partyWith(t, replication.ServerOptions{MaxPlayers: 2})
	a, b := p.guest(), p.guest()
	a.Conn.Break()
	err := p.failure(p.Join(nil))
	assert.ErrorIs(t, err, replication.ErrNotAdmitted)
	assert.ErrorContains(t, err, "full (2 players)")
	a.Reconnect()
	b.Leave()
	p.Run(time.Second)
	assert.EqualValues(t, 3, p.guest().ID())
	assert.NoError(t, a.Err)
}

func TestKickTellsWhyAndEndsTheSession(t *testing.T) {
	p := throwParty(t, fairWeather)
	rude, polite := p.guest(), p.guest()
	log, peer := logMemos(rude.Client, p.ordered), p.peer(rude.Client)
	p.say(p.ordered, p.Server, ecs.ToPeer(rude.ID()), 0)
	peer.Kick("manners")
	peer.Kick("again")

	goodbye, ok := errors.AsType[*transport.GoodbyeError](p.failure(rude))
	require.True(t, ok)
	assert.Equal(t, "manners", goodbye.Reason)
	assert.Equal(t, []int{0}, log.got)
	assert.ErrorIs(t, p.left[rude.ID()], replication.ErrKicked)
	assert.False(t, peer.Connected())
	assert.ErrorContains(t, rude.Resume(p.Network.Dial()), "cannot be resumed")
	rude.Leave()
	p.Converge()
	assert.Equal(t, 1, polite.World().Len())
}

func TestOtherWireVersionIsRefusedByName(t *testing.T) {
	p := throwParty(t, fairWeather)
	c := p.client(forgingConn{p.Network.Dial(), func(datagram []byte) []byte { return append([]byte{99}, datagram[1:]...) }})
	var err error
	p.drive(time.Second, func(now time.Time) { err = c.Update(now) })
	assert.ErrorIs(t, err, replication.ErrNotAdmitted)
	assert.ErrorIs(t, err, replication.ErrMismatch)
	assert.ErrorContains(t, err, "99 on the client")
}

func TestOtherDeclarationIsRefusedWithTheDifference(t *testing.T) {
	p, other := throwParty(t, foulWeather), planParty(t)
	ecs.Message[string](other.game, ecs.Ordered, ecs.Name("novelty"))
	c := other.client(p.Network.Dial())
	var err error
	p.drive(5*time.Second, func(now time.Time) { err = c.Update(now) })
	assert.ErrorIs(t, err, replication.ErrMismatch)
	assert.ErrorContains(t, err, "novelty")
	assert.Zero(t, p.Server.World().Len())
}

func TestMuteCallersAreDismissedAndKeepNobodyOut(t *testing.T) {
	p := throwParty(t, fairWeather)
	var mute []transport.Conn
	for range 2100 {
		mute = append(mute, p.Server.Connect())
	}
	p.guest()
	_, err := mute[0].Receive()
	assert.ErrorContains(t, err, "busy")
	_, err = mute[2099].Receive()
	assert.NoError(t, err)
	p.Run(11 * time.Second)
	_, err = mute[2099].Receive()
	assert.ErrorContains(t, err, "in time")
}

func TestClientGivesUpOnAServerThatDoesNotAnswer(t *testing.T) {
	p := throwParty(t, fairWeather)
	conn, _ := transport.Pipe()
	c, err := p.client(conn), error(nil)
	p.drive(29*time.Second, func(now time.Time) { require.NoError(t, c.Update(now)) })
	p.drive(2*time.Second, func(now time.Time) { err = c.Update(now) })
	assert.ErrorIs(t, err, replication.ErrClosed)
	assert.ErrorContains(t, err, "did not answer")
}

func TestSilentGameIsDismissed(t *testing.T) {
	p := partyWith(t, replication.ServerOptions{IdleTimeout: 20 * time.Second})
	g := p.guest()
	g.Stall(21 * time.Second)
	p.Run(19 * time.Second)
	assert.Empty(t, p.left)
	assert.ErrorContains(t, p.failure(g), "silent")
	assert.ErrorIs(t, p.left[g.ID()], transport.ErrClosed)
}

func TestMistakesInSessionOptionsAreNamed(t *testing.T) {
	game := planParty(t).game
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

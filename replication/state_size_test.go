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

func TestAComponentLargerThanADatagramArrivesWhileTheRestFlows(t *testing.T) {
	s := newScene(t, yardGame, roughNet)
	crowd, p := s.crowd(1), s.admit()
	big := s.Server.Spawn(nil, yText)
	yText.Get(big).Data = noiseOf(1, 60_000)

	s.bustle(crowd, 400*time.Millisecond)
	require.False(t, holds(p, ecs.ID(big)), "it is still on its way")
	assert.Greater(t, ySpot.Get(s.copyOf(p, crowd[0])).X, float32(1))
	s.Converge()
	assert.Equal(t, noiseOf(1, 60_000), yText.Get(s.copyOf(p, big)).Data)
}

func TestAValueThatCannotTravelIsReportedByNameAndTheRestFlows(t *testing.T) {
	s := newScene(t, yardGame, slowNet)
	p, e := s.admit(), s.Server.Spawn(nil, yText, yScore)
	yText.Get(e).Data = make([]byte, 60_001)
	yScore.SetValue(e, stampOf(1))
	s.Run(2 * time.Second)

	assert.Equal(t, stampOf(1), yScore.GetValue(s.copyOf(p, e)))
	require.Len(t, s.Server.Faults(), 1)
	assert.Equal(t, "yardText.Data", s.Server.Faults()[0].Field)
}

// strictConn fails the test at a datagram beyond the MTU, which the network would only refuse.
type strictConn struct {
	transport.Conn
	t *testing.T
}

func (c strictConn) Send(datagram []byte) error {
	if len(datagram) > c.Info().MaxPayload {
		c.t.Fatalf("a datagram of %d bytes, where %d fit", len(datagram), c.Info().MaxPayload)
	}
	return c.Conn.Send(datagram)
}

func (s scene) joinStrictly(mtu int) *netsim.Player {
	s.Network.SetMTU(mtu)
	p := s.Join(nil)
	conn, err := s.Network.Listener().Accept()
	require.NoError(s.t, err)
	s.Server.Accept(strictConn{conn, s.t})
	return p
}

func TestAPlayerJoinsFiftyThousandEntitiesUnderLoss(t *testing.T) {
	n := 50_000
	if testing.Short() {
		n = 2000
	}
	s := newScene(t, yardGame, netsim.Conditions{RTT: 100 * time.Millisecond, Loss: 0.1})
	s.crowd(n)
	p := s.joinStrictly(transport.DefaultMTU)
	s.Until(func() bool { return p.World().Len() == n })

	names := map[int32]bool{}
	for _, e := range entriesWith(p.World(), yName) {
		names[yName.Get(e).N] = true
	}
	assert.Len(t, names, n)
}

func TestRecordsOfEverySizeAroundTheMTUArriveBothWays(t *testing.T) {
	for _, mtu := range []int{transport.MinMTU, transport.DefaultMTU} {
		s := newScene(t, yardGame, netsim.Conditions{})
		p := s.joinStrictly(mtu)
		s.Converge()
		down, up := s.Server.Spawn(nil, yText), s.Server.Spawn(s.peer(p), yAim)
		s.Converge()
		for size := 350; size < mtu+30; size++ {
			data := noiseOf(int32(size), size)
			yText.Get(down).Data, yAim.Get(s.copyOf(p, up)).Data = data, data
			s.Run(400 * time.Millisecond)
			require.Equal(t, data, yText.Get(s.copyOf(p, down)).Data, "%d bytes down", size)
			require.Equal(t, data, yAim.Get(up).Data, "%d bytes up", size)
		}
	}
}

func TestTheBudgetPacesABigJoin(t *testing.T) {
	const budget = 10_000
	s := scene{netsim.NewMatch(t, yardGame, &netsim.Options{Conditions: slowNet, Server: &replication.ServerOptions{Budget: budget}}), t}
	var avatar *donburi.Entry
	s.Server.OnJoin(func(p *replication.Peer) { avatar = s.Server.Spawn(p, yScore) })
	s.crowd(5000)
	p := s.Join(nil)

	s.Run(2 * time.Second)
	assert.True(t, holds(p, ecs.ID(avatar)), "the player's own entity goes first")
	assert.InDelta(t, 1.9*budget, s.peer(p).Stats().Sent.Bytes, 0.15*budget)
	assert.Less(t, p.World().Len(), 5000)
	s.Until(func() bool { return p.World().Len() == 5001 })
}

func TestARestingEntityCostsLittleWhenTheRoundTripOutlastsTheHistory(t *testing.T) {
	s := newScene(t, yardGame, netsim.Conditions{RTT: 1200 * time.Millisecond})
	p := s.admit()
	yText.Get(s.Server.Spawn(s.peer(p), yAhead, yText)).Data = noiseOf(1, 300)
	s.Run(5 * time.Second)

	before := s.peer(p).Stats().Sent.Payload
	s.Run(time.Second)
	assert.Less(t, s.peer(p).Stats().Sent.Payload-before, int64(30*30))
}

package replication_test

import (
	"fmt"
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
	s := newScenario(t, stateGame, jitteryNet)
	entities, p := s.spawnMany(1), s.addPlayer()
	big := s.Server.Spawn(nil, cText)
	cText.Get(big).Data = randomBytes(1, 60_000)

	s.keepMoving(entities, 400*time.Millisecond)
	require.False(t, hasEntity(p, ecs.ID(big)), "it is still on its way")
	assert.Greater(t, cPosition.Get(s.copyOf(p, entities[0])).X, float32(1))
	s.Converge()
	assert.Equal(t, randomBytes(1, 60_000), cText.Get(s.copyOf(p, big)).Data)
}

func TestAValueThatCannotTravelIsReportedByNameAndTheRestFlows(t *testing.T) {
	s := newScenario(t, stateGame, cleanNet)
	p, e := s.addPlayer(), s.Server.Spawn(nil, cText, cScore)
	cText.Get(e).Data = make([]byte, 60_001)
	cScore.SetValue(e, stampOf(1))
	s.Run(2 * time.Second)

	assert.Equal(t, stampOf(1), cScore.GetValue(s.copyOf(p, e)))
	require.Len(t, s.Server.Faults(), 1)
	assert.Equal(t, "stateText.Data", s.Server.Faults()[0].Field)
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

func (s scenario) joinWithMTU(mtu int) *netsim.Player {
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
	s := newScenario(t, stateGame, netsim.Conditions{RTT: 100 * time.Millisecond, Loss: 0.1})
	s.spawnMany(n)
	p := s.joinWithMTU(transport.DefaultMTU)
	s.Until(func() bool { return p.World().Len() == n })

	names := map[int32]bool{}
	for _, e := range entriesWith(p.World(), cName) {
		names[cName.Get(e).N] = true
	}
	assert.Len(t, names, n)
}

func TestRecordsOfEverySizeAroundTheMTUArriveBothWays(t *testing.T) {
	for _, mtu := range []int{transport.MinMTU, transport.DefaultMTU} {
		s := newScenario(t, stateGame, netsim.Conditions{})
		p := s.joinWithMTU(mtu)
		s.Converge()
		down, up := s.Server.Spawn(nil, cText), s.Server.Spawn(s.peer(p), cAim)
		s.Converge()
		for size := 350; size < mtu+30; size++ {
			data := randomBytes(int32(size), size)
			cText.Get(down).Data, cAim.Get(s.copyOf(p, up)).Data = data, data
			s.Run(400 * time.Millisecond)
			require.Equal(t, data, cText.Get(s.copyOf(p, down)).Data, "%d bytes down", size)
			require.Equal(t, data, cAim.Get(up).Data, "%d bytes up", size)
		}
	}
}

func TestTheBudgetPacesABigJoin(t *testing.T) {
	const budget = 10_000
	s := scenario{netsim.NewMatch(t, stateGame, &netsim.Options{Conditions: cleanNet, Server: &replication.ServerOptions{Budget: budget}}), t}
	var avatar *donburi.Entry
	s.Server.OnJoin(func(p *replication.Peer) { avatar = s.Server.Spawn(p, cScore) })
	s.spawnMany(5000)
	p := s.Join(nil)

	s.Run(2 * time.Second)
	assert.True(t, hasEntity(p, ecs.ID(avatar)), "the player's own entity goes first")
	assert.InDelta(t, 1.9*budget, s.peer(p).Stats().Sent.Bytes, 0.15*budget)
	assert.Less(t, p.World().Len(), 5000)
	s.Until(func() bool { return p.World().Len() == 5001 })
}

func TestARestingEntityCostsLittleWhenTheRoundTripOutlastsTheHistory(t *testing.T) {
	s := newScenario(t, stateGame, netsim.Conditions{RTT: 1200 * time.Millisecond})
	p := s.addPlayer()
	cText.Get(s.Server.Spawn(s.peer(p), cPredicted, cText)).Data = randomBytes(1, 300)
	s.Run(5 * time.Second)

	before := s.peer(p).Stats().Sent.Payload
	s.Run(time.Second)
	assert.Less(t, s.peer(p).Stats().Sent.Payload-before, int64(30*30))
}

// Left to itself, donburi panics when a component is first used in the 513th archetype or a later one.
func TestAThousandSetsOfComponentsComeAtOnce(t *testing.T) {
	game := ecs.NewGame("tags")
	var tags []donburi.IComponentType
	for i := range 10 {
		tags = append(tags, ecs.Tag(game, fmt.Sprint(i)))
	}
	m := netsim.NewMatch(t, game, nil)
	m.Host(nil)
	for set := 1; set < 1<<len(tags); set++ {
		var chosen []donburi.IComponentType
		for i, tag := range tags {
			if set>>i&1 != 0 {
				chosen = append(chosen, tag)
			}
		}
		m.Server.Spawn(nil, chosen...)
	}
	m.Converge()
}

package replication_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/netsim"
)

// stamped is the number of a write with a checksum, so that a mixture of two writes shows.
type stamped struct {
	Stamp, Checksum int32
}

func stampOf(n int32) stamped { return stamped{n, n * 7919 % 10007} }

type (
	stateName     struct{ N int32 }
	statePosition struct {
		Stamped stamped
		X       float32 `net:"step=1/4"`
	}
	stateText struct {
		Stamped stamped
		Line    string
		Data    []byte `net:"maxlen=60000"`
	}
	stateLink struct {
		Stamped stamped
		To      donburi.Entity
		Name    int32 // of its target
	}
	stateHand struct {
		Stamped stamped
		Cards   int32 `net:"owner"`
		Bluff   int32 `net:"others"`
	}
	stateAim struct {
		ServerStamp int32   // the server's last write
		Stamped     stamped // its owner's since then
		Data        []byte  `net:"maxlen=4000"`
	}
	stateKeys struct{ Push int8 }
)

// stateGame has no systems, and a component of every sort. The prefix c marks a component type.
var (
	stateGame   = ecs.NewGame("state")
	cName       = ecs.Component[stateName](stateGame)
	cPosition   = ecs.Component[statePosition](stateGame)
	cText       = ecs.Component[stateText](stateGame)
	cLink       = ecs.Component[stateLink](stateGame)
	cHand       = ecs.Component[stateHand](stateGame)
	cAim        = ecs.Component[stateAim](stateGame, ecs.ClientAuthoritative)
	cScore      = ecs.Component[stamped](stateGame, ecs.Name("Score"), ecs.Latest)
	cPredicted  = ecs.Component[stamped](stateGame, ecs.Name("Ahead"), ecs.Predicted)
	cOwnerOnly  = ecs.Component[stamped](stateGame, ecs.Name("Secret"), ecs.OwnerOnly)
	cOthersOnly = ecs.Component[stamped](stateGame, ecs.Name("Mask"), ecs.OthersOnly)
	cFlag       = ecs.Tag(stateGame, "Flag")
	cKeys       = ecs.Input[stateKeys](stateGame)
)

// scenario is a match with helpers for tests of state replication.
type scenario struct {
	*netsim.Match
	t *testing.T
}

func newScenario(t *testing.T, game *ecs.Game, c netsim.Conditions) scenario {
	t.Helper()
	return scenario{netsim.NewMatch(t, game, &netsim.Options{Conditions: c, Seed: 1}), t}
}

// addPlayer joins a player and waits until it has the world.
func (s scenario) addPlayer() *netsim.Player {
	s.t.Helper()
	p := s.Join(nil)
	s.Converge()
	return p
}

func (s scenario) peer(p *netsim.Player) *replication.Peer {
	s.t.Helper()
	peer, ok := s.Server.Peer(p.ID())
	require.True(s.t, ok, "the server has no peer %d", p.ID())
	return peer
}

// copyOf returns a player's copy of an entity of the server's.
func (s scenario) copyOf(p *netsim.Player, e *donburi.Entry) *donburi.Entry {
	s.t.Helper()
	mine, ok := p.Entry(ecs.ID(e))
	require.True(s.t, ok, "player %d does not have entity %d", p.ID(), ecs.ID(e))
	return mine
}

func hasEntity(p *netsim.Player, id ecs.NetID) bool {
	_, ok := p.Entry(id)
	return ok
}

func entriesWith(w donburi.World, c donburi.IComponentType) []*donburi.Entry {
	return slices.Collect(ecs.All(w, c))
}

// randomBytes returns bytes that do not compress.
func randomBytes(seed int32, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8), byte(seed >> 16)}).Read(data)
	return data
}

package replication_test

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/netsim"
)

// stamped is a value that says when it was written, twice, so that a mixture of two writes shows.
type stamped struct {
	Stamp, Echo int32
}

func stampOf(n int32) stamped { return stamped{n, n * 7919 % 10007} }

type (
	yardName struct{ N int32 }
	yardSpot struct {
		Stamped stamped
		X       float32 `net:"step=1/4"`
	}
	yardText struct {
		Stamped stamped
		Line    string
		Data    []byte `net:"maxlen=60000"`
	}
	yardLink struct {
		Stamped stamped
		To      donburi.Entity
		Name    int32 // of its target
	}
	yardHand struct {
		Stamped stamped
		Cards   int32 `net:"owner"`
		Bluff   int32 `net:"others"`
	}
	yardAim struct {
		Era     int32   // the server's last write
		Stamped stamped // its owner's since then
		Data    []byte  `net:"maxlen=4000"`
	}
	yardKeys struct{ Push int8 }
)

// The yard is a game without systems that has a component of every sort.
var (
	yardGame = ecs.NewGame("yard")
	yName    = ecs.Component[yardName](yardGame)
	ySpot    = ecs.Component[yardSpot](yardGame)
	yText    = ecs.Component[yardText](yardGame)
	yLink    = ecs.Component[yardLink](yardGame)
	yHand    = ecs.Component[yardHand](yardGame)
	yAim     = ecs.Component[yardAim](yardGame, ecs.ClientAuthoritative)
	yScore   = ecs.Component[stamped](yardGame, ecs.Name("Score"), ecs.Latest)
	yAhead   = ecs.Component[stamped](yardGame, ecs.Name("Ahead"), ecs.Predicted)
	ySecret  = ecs.Component[stamped](yardGame, ecs.Name("Secret"), ecs.OwnerOnly)
	yMask    = ecs.Component[stamped](yardGame, ecs.Name("Mask"), ecs.OthersOnly)
	yFlag    = ecs.Tag(yardGame, "Flag")
	yKeys    = ecs.Input[yardKeys](yardGame)
)

var (
	slowNet  = netsim.Conditions{RTT: 100 * time.Millisecond}
	roughNet = netsim.Conditions{RTT: 100 * time.Millisecond, Jitter: 40 * time.Millisecond, Loss: 0.2, Duplicate: 0.1, Reorder: 0.1}
)

// scene is a match with the words that stories about state are told in.
type scene struct {
	*netsim.Match
	t *testing.T
}

func newScene(t *testing.T, game *ecs.Game, c netsim.Conditions) scene {
	t.Helper()
	return scene{netsim.NewMatch(t, game, &netsim.Options{Conditions: c, Seed: 1}), t}
}

// admit joins a player and waits until it has the world.
func (s scene) admit() *netsim.Player {
	s.t.Helper()
	p := s.Join(nil)
	s.Converge()
	return p
}

func (s scene) peer(p *netsim.Player) *replication.Peer {
	s.t.Helper()
	peer, ok := s.Server.Peer(p.ID())
	require.True(s.t, ok, "the server has no peer %d", p.ID())
	return peer
}

// copyOf returns a player's copy of an entity of the server's.
func (s scene) copyOf(p *netsim.Player, e *donburi.Entry) *donburi.Entry {
	s.t.Helper()
	mine, ok := p.Entry(ecs.ID(e))
	require.True(s.t, ok, "player %d does not have entity %d", p.ID(), ecs.ID(e))
	return mine
}

func holds(p *netsim.Player, id ecs.NetID) bool {
	_, ok := p.Entry(id)
	return ok
}

func entriesWith(w donburi.World, c donburi.IComponentType) []*donburi.Entry {
	return slices.Collect(ecs.All(w, c))
}

// noiseOf returns bytes that do not compress.
func noiseOf(seed int32, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8), byte(seed >> 16)}).Read(data)
	return data
}

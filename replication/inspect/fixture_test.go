package inspect

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/components"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/netsim"
	"github.com/oyako-net/oyako/systems"
)

type (
	Body struct {
		Pos  components.Vec2 `net:"min=-64,max=64,step=1/64"`
		Fuel float64
	}
	Keys struct {
		Move components.Vec2 `net:"min=-1,max=1,step=1/64"`
		Fire bool            `net:"pressed"`
	}
	Aim struct {
		Angle float32 `net:"angle,bits=10"`
	}
	Life struct {
		Points int    `net:"min=0,max=100"`
		Motto  string `net:"maxlen=4000"`
		Foe    donburi.Entity
	}
	Gait struct{ Frame int }
	Shot struct{ Age int }
	Chat struct{ Text string }
)

var (
	slow  = netsim.Conditions{RTT: 100 * time.Millisecond}
	lossy = netsim.Conditions{RTT: 150 * time.Millisecond, Jitter: 40 * time.Millisecond, Loss: 0.15, Duplicate: 0.05}
)

// testGame is a small game, and its match, that keeps every rule, until a test adds a system to it.
type testGame struct {
	*ecs.Game
	*netsim.Match
	body *donburi.ComponentType[Body]
	keys *donburi.ComponentType[Keys]
	aim  *donburi.ComponentType[Aim]
	life *donburi.ComponentType[Life]
	gait *donburi.ComponentType[Gait]
	shot *donburi.ComponentType[Shot]
	chat *ecs.MessageType[Chat]

	onAdmit func() // may be nil

	soundsPlayed int // sounds that clients have played
	shots        int // that the server has spawned
}

func newTestGame() *testGame {
	game := ecs.NewGame("test game")
	g := &testGame{
		Game: game, body: ecs.Component[Body](game, ecs.Predicted), keys: ecs.Input[Keys](game), aim: ecs.Component[Aim](game, ecs.ClientAuthoritative),
		life: ecs.Component[Life](game), gait: ecs.Component[Gait](game, ecs.ClientSimulated), shot: ecs.Component[Shot](game, ecs.Predicted),
		chat: ecs.Message[Chat](game, ecs.Ordered),
	}
	game.AddSystem(g.move, g.fire)
	game.AddClientSystem(g.animate)
	return g
}

func (g *testGame) move(t *ecs.Tick) {
	for e := range t.Each(g.body, g.keys) {
		g.body.Get(e).Pos = g.body.Get(e).Pos.Add(g.keys.Get(e).Move.Scale(5 * t.Seconds()))
	}
}

func (g *testGame) fire(t *ecs.Tick) {
	for e := range t.Each(g.shot) {
		g.shot.Get(e).Age++
		if g.shot.Get(e).Age > 20 {
			t.Despawn(e)
		}
	}
	for e := range t.Each(g.body, g.keys) {
		if !g.keys.Get(e).Fire {
			continue
		}
		g.shot.Get(systems.SpawnPredicted(t, e, g.shot)).Age = systems.Rand(t, e).IntN(5)
		if t.IsServer() {
			g.shots++
		} else if systems.Once(t, e, "bang") {
			g.soundsPlayed++
		}
	}
}

func (g *testGame) animate(t *ecs.Tick) {
	for e := range t.Each(g.gait) {
		g.gait.Get(e).Frame++
	}
	for e := range t.Each(g.aim) {
		g.aim.Get(e).Angle += 0.01
	}
}

// startMatch starts the match, and inspects its server. What follows a # in a player's name is its key.
func (g *testGame) startMatch(t *testing.T, c netsim.Conditions) *Inspector {
	named := func(a replication.Applicant) (replication.Identity, error) {
		if g.onAdmit != nil {
			g.onAdmit()
		}
		_, key, _ := strings.Cut(a.Token, "#")
		return replication.Identity{Name: a.Token, Key: key}, nil
	}
	g.Match = netsim.NewMatch(t, g.Game, &netsim.Options{Conditions: c, Seed: 1, Server: &replication.ServerOptions{Admit: named}})
	g.Server.OnJoin(func(p *replication.Peer) { g.Server.Spawn(p, g.body, g.keys, g.aim, g.life, g.gait) })
	return Server(g.Server, nil)
}

// testPlayer is an inspected player, who walks in circles and fires now and then.
type testPlayer struct {
	*netsim.Player
	*Inspector
	serverEntry *donburi.Entry // on the server
}

func (g *testGame) joinPlayer(name string, opts *Options) testPlayer {
	p, frame := g.Join(&netsim.PlayerOptions{Client: &replication.ClientOptions{Token: name}}), 0
	w := testPlayer{Player: p, Inspector: Client(p.Client, opts)}
	g.Until(func() bool {
		me, ok := p.Mine(g.keys)
		if ok {
			w.serverEntry, _ = g.Server.Entry(ecs.ID(me))
		}
		return ok
	})
	g.Run(time.Second)
	p.Input = func() {
		me, _ := p.Mine(g.keys)
		frame++
		sin, cos := math.Sincos(float64(frame) / 20)
		g.keys.SetValue(me, Keys{components.Vec2{X: float32(cos), Y: float32(sin)}, frame%50 == 0})
	}
	return w
}

func find[T any](t *testing.T, list []T, wanted func(T) bool) T {
	t.Helper()
	i := slices.IndexFunc(list, wanted)
	require.GreaterOrEqual(t, i, 0, "it is not among %v", list)
	return list[i]
}

func rangeOf(t *testing.T, in *Inspector, field string) Range {
	t.Helper()
	return find(t, in.Report().Ranges, func(r Range) bool { return r.Field == field })
}

package inspect

import (
	"math"
	"slices"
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
	slow = netsim.Conditions{RTT: 100 * time.Millisecond}
	foul = netsim.Conditions{RTT: 150 * time.Millisecond, Jitter: 40 * time.Millisecond, Loss: 0.15, Duplicate: 0.05}
)

// yard is a small game that keeps every rule, until a test adds a system to it.
type yard struct {
	*ecs.Game
	*netsim.Match
	body *donburi.ComponentType[Body]
	keys *donburi.ComponentType[Keys]
	aim  *donburi.ComponentType[Aim]
	life *donburi.ComponentType[Life]
	gait *donburi.ComponentType[Gait]
	shot *donburi.ComponentType[Shot]
	chat *ecs.MessageType[Chat]

	bangs int // sounds that clients have played
	shots int // that the server has spawned
}

func newYard() *yard {
	g := ecs.NewGame("yard")
	y := &yard{
		Game: g, body: ecs.Component[Body](g, ecs.Predicted), keys: ecs.Input[Keys](g), aim: ecs.Component[Aim](g, ecs.ClientAuthoritative),
		life: ecs.Component[Life](g), gait: ecs.Component[Gait](g, ecs.ClientSimulated), shot: ecs.Component[Shot](g, ecs.Predicted),
		chat: ecs.Message[Chat](g, ecs.Ordered),
	}
	g.AddSystem(y.move, y.fire)
	g.AddClientSystem(y.animate)
	return y
}

func (y *yard) move(t *ecs.Tick) {
	for e := range t.Each(y.body, y.keys) {
		y.body.Get(e).Pos = y.body.Get(e).Pos.Add(y.keys.Get(e).Move.Scale(5 * t.Seconds()))
	}
}

func (y *yard) fire(t *ecs.Tick) {
	for e := range t.Each(y.shot) {
		if y.shot.Get(e).Age++; y.shot.Get(e).Age > 20 {
			t.Despawn(e)
		}
	}
	for e := range t.Each(y.body, y.keys) {
		if !y.keys.Get(e).Fire {
			continue
		}
		y.shot.Get(systems.SpawnPredicted(t, e, y.shot)).Age = systems.Rand(t, e).IntN(5)
		if t.IsServer() {
			y.shots++
		} else if systems.Once(t, e, "bang") {
			y.bangs++
		}
	}
}

func (y *yard) animate(t *ecs.Tick) {
	for e := range t.Each(y.gait) {
		y.gait.Get(e).Frame++
	}
	for e := range t.Each(y.aim) {
		y.aim.Get(e).Angle += 0.01
	}
}

// open starts the match, and inspects its server.
func (y *yard) open(t *testing.T, c netsim.Conditions) *Inspector {
	named := func(a replication.Applicant) (replication.Identity, error) {
		return replication.Identity{Name: a.Token}, nil
	}
	y.Match = netsim.NewMatch(t, y.Game, &netsim.Options{Conditions: c, Seed: 1, Server: &replication.ServerOptions{Admit: named}})
	y.Server.OnJoin(func(p *replication.Peer) { y.Server.Spawn(p, y.body, y.keys, y.aim, y.life, y.gait) })
	return Server(y.Server, nil)
}

// walker is an inspected player, who walks in circles and fires now and then.
type walker struct {
	*netsim.Player
	*Inspector
	truth *donburi.Entry // on the server
}

func (y *yard) enter(name string, opts *Options) walker {
	p, frame := y.Join(&netsim.PlayerOptions{Client: &replication.ClientOptions{Token: name}}), 0
	w := walker{Player: p, Inspector: Client(p.Client, opts)}
	y.Until(func() bool {
		me, ok := p.Mine(y.keys)
		if ok {
			w.truth, _ = y.Server.Entry(ecs.ID(me))
		}
		return ok
	})
	y.Run(time.Second)
	p.Input = func() {
		me, _ := p.Mine(y.keys)
		frame++
		sin, cos := math.Sincos(float64(frame) / 20)
		y.keys.SetValue(me, Keys{components.Vec2{X: float32(cos), Y: float32(sin)}, frame%50 == 0})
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

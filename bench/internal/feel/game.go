package feel

import (
	"math"
	"math/rand/v2"
	"time"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/components"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/netsim"
	"github.com/oyako-net/oyako/systems"
)

// In units and seconds.
const speed, gravity, leap = 5, 20, 8

// Body is a player. Z is up.
type Body struct {
	Pos, Vel components.Vec3 `net:"step=1/64"`
}

// Keys is what a player does. Shot numbers its shots, so that the two sides' verdicts can be paired.
type Keys struct {
	Move       components.Vec2 `net:"min=-1,max=1,step=1/64"`
	Yaw, Pitch float32         `net:"angle,bits=16"`
	Jump, Fire bool            `net:"pressed"`
	Shot       int
}

// rules is the game that the scripts play.
type rules struct {
	*ecs.Game
	body *donburi.ComponentType[Body]
	keys *donburi.ComponentType[Keys]
}

func newGame() *ecs.Game { return ecs.NewGame("feel", ecs.TickRate(tickRate), ecs.SendRate(sendRate)) }

// newRules declares the game. Others are shown as the options say, or else interpolated and lag-compensated.
func newRules(shown ...ecs.Option) rules {
	if len(shown) == 0 {
		shown = []ecs.Option{systems.LagCompensated(600 * time.Millisecond)}
	}
	g := newGame()
	return rules{g, ecs.Component[Body](g, append(shown, ecs.Predicted)...), ecs.Input[Keys](g)}
}

func (r rules) move(t *ecs.Tick) {
	for e := range t.Each(r.body, r.keys) {
		r.body.Get(e).step(r.keys.GetValue(e), t.Seconds())
	}
}

func (b *Body) step(k Keys, seconds float32) {
	b.Vel.X, b.Vel.Y = k.Move.X*speed, k.Move.Y*speed
	if b.Vel.Z -= gravity * seconds; k.Jump && b.Pos.Z == 0 {
		b.Vel.Z = leap
	}
	if b.Pos = b.Pos.Add(b.Vel.Scale(seconds)); b.Pos.Z <= 0 {
		b.Pos.Z, b.Vel.Z = 0, 0
	}
}

// player is a client with its body.
type player struct {
	*netsim.Player
	peer   *replication.Peer
	id     ecs.NetID
	me     *donburi.Entry
	random *rand.Rand
}

// join returns as soon as the player has its body.
func (t trial) join(m *netsim.Match, r rules, at components.Vec3) *player {
	p := &player{Player: m.Join(nil), random: rand.New(rand.NewPCG(t.seed, uint64(len(m.Players))))}
	p.SetDisabled(t.disabled)
	m.Until(func() bool { return p.ID() != ecs.Nobody })
	p.peer, _ = m.Server.Peer(p.ID())
	e := m.Server.Spawn(p.peer, r.body, r.keys)
	r.body.Get(e).Pos, p.id = at, ecs.ID(e)
	m.Until(func() (ok bool) {
		p.me, ok = p.Mine(r.keys)
		return ok
	})
	return p
}

// sometimes is true in about so many frames a second.
func (p *player) sometimes(perSecond float64) bool { return p.random.Float64() < perSecond/frameRate }

// roam runs and jumps about at random.
func (p *player) roam(k *Keys) {
	if k.Jump = p.sometimes(0.5); p.sometimes(3) {
		k.Move = components.Heading(p.random.Float32() * 2 * math.Pi)
	}
}

// strafe runs from side to side, and turns at random.
func (p *player) strafe(k *Keys, b *Body) {
	const bound = 6
	switch k.Jump = p.sometimes(0.5); {
	case b.Pos.Y > bound || k.Move.Y == 0:
		k.Move.Y = -1
	case b.Pos.Y < -bound:
		k.Move.Y = 1
	case p.sometimes(1.5):
		k.Move.Y = -k.Move.Y
	}
}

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
const speed, gravity, jumpSpeed = 5, 20, 8

// Body is a player. Z is up.
type Body struct {
	Pos, Vel components.Vec3 `net:"step=1/64"`
}

// Keys is a player's input. Shot numbers its shots, so that the client's and the server's results can be paired.
type Keys struct {
	Move       components.Vec2 `net:"min=-1,max=1,step=1/64"`
	Yaw, Pitch float32         `net:"angle,bits=16"`
	Jump, Fire bool            `net:"pressed"`
	Shot       int
}

// game is the game that the scripts play, with its component types.
type game struct {
	*ecs.Game
	body *donburi.ComponentType[Body]
	keys *donburi.ComponentType[Keys]
}

func newGame() *ecs.Game { return ecs.NewGame("feel", ecs.TickRate(tickRate), ecs.SendRate(sendRate)) }

// newPlayerGame declares the game. Other players are displayed as the options say, or else interpolated and lag-compensated.
func newPlayerGame(shown ...ecs.Option) game {
	if len(shown) == 0 {
		shown = []ecs.Option{systems.LagCompensated(600 * time.Millisecond)}
	}
	g := newGame()
	return game{g, ecs.Component[Body](g, append(shown, ecs.Predicted)...), ecs.Input[Keys](g)}
}

func (r game) move(t *ecs.Tick) {
	for e := range t.Each(r.body, r.keys) {
		r.body.Get(e).step(r.keys.GetValue(e), t.Seconds())
	}
}

func (b *Body) step(k Keys, seconds float32) {
	b.Vel.X, b.Vel.Y = k.Move.X*speed, k.Move.Y*speed
	b.Vel.Z -= gravity * seconds
	if k.Jump && b.Pos.Z == 0 {
		b.Vel.Z = jumpSpeed
	}
	b.Pos = b.Pos.Add(b.Vel.Scale(seconds))
	if b.Pos.Z <= 0 {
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
func (t trial) join(m *netsim.Match, r game, at components.Vec3) *player {
	p := &player{Player: m.Join(nil), random: rand.New(rand.NewPCG(t.seed, uint64(len(m.Players))))}
	p.SetDisabled(t.disabled)
	m.Until(func() bool { return p.ID() != ecs.Nobody })
	p.peer, _ = m.Server.Peer(p.ID())
	e := m.Server.Spawn(p.peer, r.body, r.keys)
	r.body.Get(e).Pos = at
	p.id = ecs.ID(e)
	m.Until(func() (ok bool) {
		p.me, ok = p.Mine(r.keys)
		return ok
	})
	return p
}

// sometimes is called once a frame, and is true about perSecond times a second.
func (p *player) sometimes(perSecond float64) bool { return p.random.Float64() < perSecond/frameRate }

// roam runs and jumps about at random.
func (p *player) roam(k *Keys) {
	k.Jump = p.sometimes(0.5)
	if p.sometimes(3) {
		k.Move = components.Heading(p.random.Float32() * 2 * math.Pi)
	}
}

// strafe runs from side to side, and turns at random.
func (p *player) strafe(k *Keys, b *Body) {
	const bound = 6
	k.Jump = p.sometimes(0.5)
	switch {
	case b.Pos.Y > bound || k.Move.Y == 0:
		k.Move.Y = -1
	case b.Pos.Y < -bound:
		k.Move.Y = 1
	case p.sometimes(1.5):
		k.Move.Y = -k.Move.Y
	}
}

package systems_test

import (
	"math"
	"testing"
	"time"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/components"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/netsim"
)

const (
	ms = time.Millisecond
	// speed is in units a second, and no multiple of any field's step. stepPerFrame is the distance that it covers in a frame.
	speed        = 4.7
	frameRate    = 144
	stepPerFrame = speed / frameRate
)

// The network conditions, from best to worst.
var (
	far     = netsim.Conditions{RTT: 200 * ms}
	jittery = netsim.Conditions{RTT: 200 * ms, Jitter: 25 * ms}
	bad     = netsim.Conditions{RTT: 200 * ms, Jitter: 25 * ms, Loss: 0.05}
)

type Vec2 = components.Vec2

type Body struct {
	Pos, Vel Vec2 `net:"step=1/256"`
}

func (b *Body) glide(seconds float32) { b.Pos = b.Pos.Add(b.Vel.Scale(seconds)) }

type Keys struct {
	Move float32 `net:"min=-1,max=1,step=1/64"`
	Aim  float32
	Use  bool    `net:"pressed"`
	Turn float32 `net:"summed,step=1/8"`
}

// rig is a game in which players walk along X. A test declares what else it needs, and then calls start.
type rig struct {
	*ecs.Game
	*netsim.Match
	t    *testing.T
	body *donburi.ComponentType[Body]
	keys *donburi.ComponentType[Keys]
}

func newRig(t *testing.T, body ...ecs.Option) *rig { return rigOn(t, ecs.NewGame("rig"), body...) }

func rigOn(t *testing.T, g *ecs.Game, body ...ecs.Option) *rig {
	r := &rig{Game: g, t: t, body: ecs.Component[Body](g, append([]ecs.Option{ecs.Predicted}, body...)...), keys: ecs.Input[Keys](g)}
	g.AddSystem(func(t *ecs.Tick) {
		for e := range t.Each(r.body, r.keys) {
			r.body.Get(e).Vel.X = speed * r.keys.Get(e).Move
			r.body.Get(e).glide(t.Seconds())
		}
	})
	return r
}

// each adds a shared system for the entities with a component.
func (r *rig) each(c donburi.IComponentType, do func(*ecs.Tick, *donburi.Entry)) {
	r.AddSystem(func(t *ecs.Tick) {
		for e := range t.Each(c) {
			do(t, e)
		}
	})
}

// onUse adds a shared system for the players who press Use.
func (r *rig) onUse(do func(*ecs.Tick, *donburi.Entry)) {
	r.each(r.keys, func(t *ecs.Tick, e *donburi.Entry) {
		if r.keys.Get(e).Use {
			do(t, e)
		}
	})
}

// glider declares a kind that the server moves by its velocity.
func (r *rig) glider(shown ...ecs.Option) donburi.IComponentType {
	kind := ecs.Kind(r.Game, "glider", ecs.With(r.body, shown...))
	r.AddServerSystem(func(t *ecs.Tick) {
		for e := range t.Each(kind) {
			r.body.Get(e).glide(t.Seconds())
		}
	})
	return kind
}

// start begins the match, and returns its first player.
func (r *rig) start(c netsim.Conditions, more ...donburi.IComponentType) *player {
	r.t.Helper()
	r.Match = netsim.NewMatch(r.t, r.Game, &netsim.Options{Conditions: c, FrameRate: frameRate, Seed: 1})
	return r.join(more...)
}

// spawn creates an entity that has no owner.
func (r *rig) spawn(kind donburi.IComponentType, b Body) *donburi.Entry {
	e := r.Server.Spawn(nil, kind)
	r.body.SetValue(e, b)
	return e
}

func (r *rig) x(e *donburi.Entry) float64 { return float64(r.body.Get(e).Pos.X) }

// player is a client of a rig, with the entity that it controls.
type player struct {
	*netsim.Player
	rig          *rig
	peer         *replication.Peer
	me, onServer *donburi.Entry // on its client, and on the server
}

// join adds a player, with more components, and lets its clocks settle.
func (r *rig) join(more ...donburi.IComponentType) *player {
	r.t.Helper()
	p := &player{Player: r.Join(nil), rig: r}
	r.Until(func() bool { return p.ID() != ecs.Nobody })
	p.peer, _ = r.Server.Peer(p.ID())
	p.onServer = r.Server.Spawn(p.peer, append(more, r.body, r.keys)...)
	p.me = p.await(p.onServer)
	r.Run(2 * time.Second)
	return p
}

// await returns the player's copy of a server's entity, as soon as it has one.
func (p *player) await(e *donburi.Entry) (shown *donburi.Entry) {
	p.rig.Until(func() (ok bool) {
		shown, ok = p.Entry(ecs.ID(e))
		return ok
	})
	return shown
}

func (p *player) keys() *Keys { return p.rig.keys.Get(p.me) }

// frames lets so many of the player's frames pass.
func (p *player) frames(n int) {
	p.rig.Run(time.Duration(n) * (time.Second / time.Duration(p.FrameRate)))
}

// use presses Use, and waits just long enough for a tick to have it.
func (p *player) use() {
	p.keys().Use = true
	p.frames(3)
}

// moveOnServer moves the player on the server alone, which its client cannot foresee.
func (p *player) moveOnServer(by float32) { p.rig.body.Get(p.onServer).Pos.Y += by }

// all lists the entities with a component in the player's world, as a game's own query finds them.
func (p *player) all(c donburi.IComponentType) (found []*donburi.Entry) {
	for _, a := range p.World().Archetypes() {
		for _, id := range a.Entities() {
			if e := p.World().Entry(id); e.HasComponent(c) {
				found = append(found, e)
			}
		}
	}
	return found
}

// trace is a value sampled once in each frame.
type trace []float64

// record samples a value in each of the player's frames from now on.
func (p *player) record(value func() float64) *trace {
	f, draw := &trace{value()}, p.Draw
	p.Draw = func() {
		*f = append(*f, value())
		if draw != nil {
			draw()
		}
	}
	return f
}

// follow records the X at which the player is shown an entity.
func (p *player) follow(e *donburi.Entry) *trace {
	return p.record(func() float64 { return p.rig.x(e) })
}

func (f trace) last() float64 { return f[len(f)-1] }

// stepRange returns the smallest and the largest change from one frame to the next.
func (f trace) stepRange() (least, most float64) {
	least, most = math.Inf(1), math.Inf(-1)
	for i := 1; i < len(f); i++ {
		least, most = min(least, f[i]-f[i-1]), max(most, f[i]-f[i-1])
	}
	return least, most
}

// maxStep returns the largest change either way.
func (f trace) maxStep() float64 {
	least, most := f.stepRange()
	return max(-least, most)
}

// framesBetween counts the frames strictly between two values.
func (f trace) framesBetween(low, high float64) (n int) {
	for _, v := range f {
		if v > low && v < high {
			n++
		}
	}
	return n
}

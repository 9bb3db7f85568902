package hierarchy_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/yohamta/donburi"
	"github.com/yohamta/donburi/features/math"
	"github.com/yohamta/donburi/features/transform"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication/netsim"
)

var (
	far = netsim.Conditions{RTT: 150 * time.Millisecond}
	bad = netsim.Conditions{RTT: 150 * time.Millisecond, Jitter: 25 * time.Millisecond, Loss: 0.2}
)

func seeds() uint64 {
	if testing.Short() {
		return 1
	}
	return 5
}

// rig is a game of transforms. A test declares what else it needs, and then calls start.
type rig struct {
	*ecs.Game
	*netsim.Match
	t     *testing.T
	seed  uint64
	place *donburi.ComponentType[transform.TransformData]
}

func newRig(t *testing.T, opts ...ecs.Option) *rig {
	g := ecs.NewGame("hierarchy")
	return &rig{Game: g, t: t, seed: 1, place: ecs.RegisterTransform(g, opts...)}
}

// start begins the match, and returns its first player. It reads every world position in each frame, also by way of the parents, as a game that draws them does.
func (r *rig) start(c netsim.Conditions) *netsim.Player {
	r.Match = netsim.NewMatch(r.t, r.Game, &netsim.Options{Conditions: c, FrameRate: 144, Seed: r.seed})
	p := r.Join(nil)
	p.Draw = func() {
		for _, e := range transformsIn(p.World()) {
			transform.WorldPosition(e)
			children, _ := transform.GetChildren(e)
			for _, child := range children {
				transform.WorldPosition(child)
			}
		}
	}
	r.Run(time.Second)
	return p
}

func transformsIn(w donburi.World) (found []*donburi.Entry) {
	for _, a := range w.Archetypes() {
		for _, e := range a.Entities() {
			if a.Layout().HasComponent(transform.Transform) {
				found = append(found, w.Entry(e))
			}
		}
	}
	return found
}

// spawn creates an entity at an X, which is relative to its parent unless that is nil.
func (r *rig) spawn(x float64, parent *donburi.Entry, more ...donburi.IComponentType) *donburi.Entry {
	e := r.Server.Spawn(nil, append(more, r.place)...)
	r.place.Get(e).LocalPosition.X = x
	if parent != nil {
		transform.AppendChild(parent, e, false)
	}
	return e
}

// spawnFor creates an entity that a player owns.
func (r *rig) spawnFor(p *netsim.Player, c donburi.IComponentType) *donburi.Entry {
	peer, _ := r.Server.Peer(p.ID())
	return r.Server.Spawn(peer, c)
}

// addLabel gives an entity a child that is not replicated.
func addLabel(parent *donburi.Entry) *donburi.Entry {
	label := parent.World.Entry(parent.World.Create(transform.Transform))
	transform.AppendChild(parent, label, false)
	return label
}

// addBallast spawns so many entities that the snapshot takes several datagrams, which are lost separately.
func (r *rig) addBallast() {
	for i := range 100 {
		r.spawn(1/float64(i+3), nil)
	}
}

// await returns a player's copy of a server's entity, as soon as it has one.
func (r *rig) await(p *netsim.Player, e *donburi.Entry) (shown *donburi.Entry) {
	r.Until(func() (ok bool) {
		shown, ok = p.Entry(ecs.ID(e))
		return ok
	})
	return shown
}

// eachFrame adds to what a player does in a frame.
func eachFrame(p *netsim.Player, do func()) {
	draw := p.Draw
	p.Draw = func() {
		draw()
		do()
	}
}

// staysAt checks in each of a player's frames from now on that an entity is drawn at an X.
func (r *rig) staysAt(p *netsim.Player, shown *donburi.Entry, x float64) {
	eachFrame(p, func() {
		if at := worldX(shown); !assert.InDelta(r.t, x, at, 1e-6, "seed %d, at %v", r.seed, r.Elapsed()) {
			r.t.FailNow()
		}
	})
}

func worldX(e *donburi.Entry) float64 { return transform.WorldPosition(e).X }

// node is what a game can ask donburi about an entity's place in the hierarchy.
type node struct {
	Parent   ecs.NetID
	Children []ecs.NetID
	Position math.Vec2
}

func nodesOf(w donburi.World) map[ecs.NetID]node {
	nodes := map[ecs.NetID]node{}
	for _, e := range transformsIn(w) {
		parent, _ := transform.GetParent(e)
		n := node{ecs.ID(parent), nil, transform.WorldPosition(e)}
		children, _ := transform.GetChildren(e)
		for _, child := range children {
			n.Children = append(n.Children, ecs.ID(child))
		}
		nodes[ecs.ID(e)] = n
	}
	return nodes
}

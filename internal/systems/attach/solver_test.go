package attach_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/internal/systems/attach"
	"github.com/oyako-net/oyako/systems"
)

type Pose struct {
	X      float32
	Sprite string `net:"-"`
}

type Seat struct {
	Parent donburi.Entity
	Offset float32
}

// server has a chain of three entities, and is its own plan.Driver.
type server struct {
	plan.Driver
	inst                    *plan.Instance
	pose                    *donburi.ComponentType[Pose]
	seat                    *donburi.ComponentType[Seat]
	root, child, grandchild *donburi.Entry
}

// Recall puts every entity's own past pose at X = tick. Seats have never changed.
func (s *server) Recall(_ *plan.Meta, spec *plan.ComponentSpec, tick float64, value *schema.Value) bool {
	if spec.Type == s.pose {
		schema.As[Pose](value).X = float32(tick)
	}
	return true
}

func newServer(t *testing.T) *server {
	game := ecs.NewGame("attach")
	s := &server{pose: ecs.Component[Pose](game, systems.LagCompensated(time.Second))}
	s.seat = ecs.Component[Seat](game, systems.Attach("Parent", s.pose, func(parent Pose, seat Seat) Pose {
		return Pose{X: parent.X + seat.Offset, Sprite: "derived"}
	}))
	p, err := plan.Of(game)
	require.NoError(t, err)
	s.inst = plan.NewInstance(p, ecs.NewWorld())
	s.inst.Driver, s.inst.IsServer = s, true

	spawn := func(x float32) *donburi.Entry {
		e := s.inst.World.Entry(s.inst.World.Create(s.pose, s.seat, plan.MetaType))
		s.pose.SetValue(e, Pose{X: x, Sprite: "own"})
		return e
	}
	// Children come first in the world, so the solver has to sort them.
	s.grandchild = spawn(-2)
	s.child = spawn(-1)
	s.root = spawn(100)
	s.seat.SetValue(s.child, Seat{s.root.Entity(), 10})
	s.seat.SetValue(s.grandchild, Seat{s.child.Entity(), 1})
	return s
}

// solve returns the X of the root, the child and the grandchild.
func (s *server) solve() [3]float32 {
	attach.NewSolver(s.inst).Solve()
	return [3]float32{s.pose.Get(s.root).X, s.pose.Get(s.child).X, s.pose.Get(s.grandchild).X}
}

func TestSolveDerivesParentsFirstAndKeepsLocalFields(t *testing.T) {
	s := newServer(t)
	assert.Equal(t, [3]float32{100, 110, 111}, s.solve())
	assert.Equal(t, "own", s.pose.Get(s.child).Sprite)
}

func TestCycleAttachesNothing(t *testing.T) {
	s := newServer(t)
	s.seat.SetValue(s.root, Seat{Parent: s.child.Entity()})
	assert.Equal(t, [3]float32{100, -1, -2}, s.solve())
}

func TestDespawningParentReleasesItsChild(t *testing.T) {
	s := newServer(t)
	plan.MetaOf(s.root).PendingDespawn = true
	assert.Equal(t, [3]float32{100, -1, 0}, s.solve())
}

func TestRecallDerivesFromThePastOfTheRoot(t *testing.T) {
	s := newServer(t)
	s.inst.Pass.Tick = 50
	pose := s.pose.GetValue(s.grandchild)
	viewer := &plan.Meta{Owner: 1, Lags: plan.Lags{View: 4}}
	require.True(t, attach.Recall(s.inst, viewer, s.grandchild, s.inst.Lookup(s.pose).Component, schema.ValueOf(&pose)))
	assert.Equal(t, Pose{X: 46 + 10 + 1, Sprite: "own"}, pose)
}

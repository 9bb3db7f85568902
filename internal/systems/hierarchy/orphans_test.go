package hierarchy_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"
	donburiecs "github.com/yohamta/donburi/ecs"
	"github.com/yohamta/donburi/features/transform"

	"github.com/oyako-net/oyako/ecs"
)

func TestAChildStaysWhereItIsWhenOnlyItsParentGoes(t *testing.T) {
	for name, opts := range displayModes {
		t.Run(name, func(t *testing.T) {
			for seed := range seeds() {
				r := newRig(t, opts...)
				r.seed = seed
				p := r.start(bad)
				root := r.spawn(100, nil)
				parent := r.spawn(20, root)
				child := r.spawn(3, parent)
				r.staysAt(p, r.await(p, child), 123)
				r.Run(time.Second)

				parent.Remove()
				r.spawn(-500, nil) // it gets the parent's entry
				assert.Equal(t, 123.0, worldX(child))
				r.Converge()
				assert.Equal(t, nodesOf(r.Server.World()), nodesOf(p.World()))

				transform.AppendChild(root, child, true)
				r.Converge()
				assert.Equal(t, nodesOf(r.Server.World()), nodesOf(p.World()))
			}
		})
	}
}

func TestAnOrphanKeepsItsRotationAndScale(t *testing.T) {
	r := newRig(t)
	p := r.start(far)
	parent := r.spawn(0, nil)
	child := r.spawn(0, parent)
	for _, e := range []*donburi.Entry{parent, child} {
		r.place.Get(e).LocalRotation, r.place.Get(e).LocalScale.X = 45, 3
	}
	shown := r.await(p, child)
	eachFrame(p, func() {
		require.InDelta(t, 90, transform.WorldRotation(shown), 0.01)
		require.Equal(t, 9.0, transform.WorldScale(shown).X)
	})
	parent.Remove()
	r.Run(time.Second)
	assert.Equal(t, 90.0, r.place.Get(child).LocalRotation)
}

func TestADormantOrphanIsSentItsPlace(t *testing.T) {
	r := newRig(t)
	dormant := ecs.Kind(r.Game, "dormant", ecs.Dormant())
	p := r.start(far)
	child := r.spawn(1, nil, dormant)
	shown := r.await(p, child)
	parent := r.spawn(100, nil)
	transform.AppendChild(parent, child, false)
	parent.Remove()
	r.Run(time.Second)
	assert.Equal(t, 101.0, worldX(shown))
}

func TestAnOrphanTakesAnotherParentAtOnce(t *testing.T) {
	r := newRig(t)
	p := r.start(far)
	parent, other := r.spawn(100, nil), r.spawn(50, nil)
	child := r.spawn(1, parent)
	r.staysAt(p, r.await(p, child), 101)
	r.Run(time.Second)
	parent.Remove()
	transform.RemoveParent(child, true)
	transform.AppendChild(other, child, true)
	r.Converge()
	assert.Equal(t, nodesOf(r.Server.World()), nodesOf(p.World()))
}

func TestAChildWhoseTransformIsResetHasNoParent(t *testing.T) {
	r := newRig(t)
	p := r.start(far)
	parent := r.spawn(100, nil)
	child := r.spawn(1, parent)
	r.Converge()
	transform.Reset(child)
	r.Converge()
	assert.Equal(t, nodesOf(r.Server.World()), nodesOf(p.World()))
	assert.NotPanics(t, func() { transform.AppendChild(parent, child, false) })
}

func TestALocalChildStaysUntilDonburisHierarchySystemRemovesIt(t *testing.T) {
	r := newRig(t)
	p := r.start(far)
	parent := r.spawn(100, nil)
	label := addLabel(r.await(p, parent))
	r.staysAt(p, label, 100)
	parent.Remove()
	r.await(p, r.spawn(-500, nil))
	r.Run(time.Second)
	transform.HierarchySystem.RemoveHierarchyChildren(donburiecs.NewECS(p.World()))
	assert.False(t, label.Valid())
}

func TestAServerWithoutLinksKeepsDonburisRule(t *testing.T) {
	g := ecs.NewGame("no links")
	r := &rig{Game: g, t: t, place: ecs.Register(g, transform.Transform)}
	r.start(far)
	parent := r.spawn(100, nil)
	child := r.spawn(1, parent)
	parent.Remove()
	r.Run(time.Second)
	transform.HierarchySystem.RemoveHierarchyChildren(donburiecs.NewECS(r.Server.World()))
	assert.False(t, child.Valid())
}

func TestARemovedChildLeavesItsParentsList(t *testing.T) {
	r := newRig(t)
	p := r.start(far)
	parent := r.spawn(100, nil)
	r.spawn(1, parent)
	child := r.spawn(2, parent)
	r.Converge()
	child.Remove()
	unrelated := r.spawn(-500, nil) // it gets the child's entry
	r.Converge()
	assert.Equal(t, nodesOf(r.Server.World()), nodesOf(p.World()))
	transform.RemoveRecursive(parent)
	assert.Equal(t, []*donburi.Entry{unrelated}, transformsIn(r.Server.World()))
}

func TestParentsThatAClientLinksItselfAreSafeToo(t *testing.T) {
	g := ecs.NewGame("by hand")
	r := &rig{Game: g, t: t, place: ecs.Register(g, transform.Transform)}
	p := r.start(far)
	parent := r.spawn(100, nil)
	child := r.await(p, r.spawn(1, nil))
	transform.AppendChild(r.await(p, parent), child, false)
	r.staysAt(p, child, 101)
	parent.Remove()
	r.Run(time.Second)
	r.spawn(-500, nil)
	r.Run(time.Second)
}

package systems_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/systems"
)

type Fuse struct {
	Ticks int
	Trail int `net:"-"`
}

// gunRig is a rig in which Use fires a bullet.
type gunRig struct {
	*rig
	bullet donburi.IComponentType
	fuse   *donburi.ComponentType[Fuse]
	// These make the server disagree with what its clients predict.
	refusesSpawn, refusesDespawn bool
}

func newGunRig(t *testing.T, life int) *gunRig {
	r := &gunRig{rig: newRig(t)}
	r.fuse = ecs.Component[Fuse](r.Game, ecs.Predicted)
	r.bullet = ecs.Kind(r.Game, "bullet", ecs.Has(r.body, r.fuse))
	r.each(r.fuse, func(t *ecs.Tick, e *donburi.Entry) {
		r.body.Get(e).glide(t.Seconds())
		r.fuse.Get(e).Ticks++
		if r.fuse.Get(e).Ticks == life && (!r.refusesDespawn || !t.IsServer()) {
			t.Despawn(e)
		}
	})
	r.onUse(func(t *ecs.Tick, e *donburi.Entry) {
		if !r.refusesSpawn || !t.IsServer() {
			r.body.SetValue(systems.SpawnPredicted(t, e, r.bullet), Body{Vel: Vec2{X: speed}})
		}
	})
	return r
}

func (r *gunRig) fire(p *player) *donburi.Entry {
	p.use()
	require.Len(r.t, p.all(r.bullet), 1, "it appears at once")
	return p.all(r.bullet)[0]
}

func (r *gunRig) count(p *player) *trace {
	return p.record(func() float64 { return float64(len(p.all(r.bullet))) })
}

func TestAPredictedSpawnKeepsItsPathAndEntityThroughACorrection(t *testing.T) {
	r := newGunRig(t, 600)
	p, spawns := r.start(far), 0
	p.OnSpawn(func(*donburi.Entry) { spawns++ })
	bullet := r.fire(p)
	entity := bullet.Entity()
	r.fuse.Get(bullet).Trail = 7
	p.moveOnServer(1)
	p.frames(3)
	path, count := p.follow(bullet), r.count(p)
	r.Until(func() bool { return p.Stats().Corrections > 0 })
	require.Zero(t, ecs.ID(bullet), "the correction is to come first")
	r.Run(time.Second)

	assert.NotZero(t, ecs.ID(bullet))
	assert.Equal(t, entity, bullet.Entity())
	assert.Equal(t, 7, r.fuse.Get(bullet).Trail)
	assert.Zero(t, count.maxStep())
	assert.Equal(t, 1, spawns)
	assert.EqualValues(t, 1, p.Stats().Corrections)
	least, most := path.stepRange()
	assert.InEpsilon(t, stepPerFrame, least, 0.05)
	assert.InEpsilon(t, stepPerFrame, most, 0.05)
	r.Converge()
}

func TestAPredictedSpawnThatDiesUnconfirmedNeverComesBack(t *testing.T) {
	for _, life := range []int{1, 2, 4, 9, 14} {
		r := newGunRig(t, life)
		p, spawns, despawns := r.start(far), 0, 0
		p.OnSpawn(func(*donburi.Entry) { spawns++ })
		p.OnDespawn(func(replication.Departure) { despawns++ })
		count := r.count(p)
		p.use()
		p.moveOnServer(1)
		r.Run(2 * time.Second)

		assert.Equal(t, trace{0, 1, 0}, slices.Compact(*count), "life %d", life)
		assert.Equal(t, [2]int{1, 1}, [2]int{spawns, despawns}, "life %d", life)
		assert.Equal(t, 1, p.World().Len())
	}
}

func TestASpawnThatTheServerDoesNotMakeVanishes(t *testing.T) {
	r := newGunRig(t, 600)
	p := r.start(far)
	r.refusesSpawn = true
	r.fire(p)
	r.Run(400 * ms)
	assert.Equal(t, 1, p.World().Len())
}

func TestAWrongDespawnIsUndone(t *testing.T) {
	r := newGunRig(t, 60)
	p := r.start(far)
	r.refusesDespawn = true
	bullet := r.fire(p)
	entity, count := bullet.Entity(), r.count(p)
	r.fuse.Get(bullet).Trail = 7
	r.Run(3 * time.Second)

	require.Equal(t, trace{1, 0, 1}, slices.Compact(*count))
	assert.Equal(t, entity, p.all(r.bullet)[0].Entity())
	assert.Equal(t, 7, r.fuse.Get(bullet).Trail)
	path := p.follow(bullet)
	r.Run(time.Second)
	assert.InEpsilon(t, stepPerFrame, path.maxStep(), 0.05)
	r.Converge()
}

func TestAStreamOfSpawnsOnABadNetworkLeavesNoTwins(t *testing.T) {
	r := newGunRig(t, 30)
	lossy := bad
	lossy.Loss, lossy.Burst, lossy.Duplicate, lossy.Reorder = 0.1, 2, 0.05, 0.05
	p, other := r.start(lossy), r.join()
	own, seen := r.count(p), r.count(other)
	for range 200 {
		p.use()
		p.moveOnServer(0.1)
		r.Run(190 * ms)
	}
	assert.LessOrEqual(t, slices.Max(*own), 4.0)
	assert.InDelta(t, 3.5, slices.Max(*seen), 0.5)
	r.Run(2 * time.Second)
	assert.Equal(t, 2, p.World().Len())
	r.Converge()
}

func TestAddsAndRemovesArePredictedAndUndone(t *testing.T) {
	type Shield struct{ Power int }
	r, refuses := newRig(t), false
	shield := ecs.Component[Shield](r.Game, ecs.Predicted)
	r.onUse(func(t *ecs.Tick, e *donburi.Entry) {
		switch {
		case refuses && t.IsServer():
		case e.HasComponent(shield):
			e.RemoveComponent(shield)
		default:
			donburi.Add(e, shield, &Shield{3})
		}
	})
	p := r.start(far)
	for _, step := range []struct {
		refused bool
		want    trace
	}{{true, trace{3, 0}}, {false, trace{3}}, {true, trace{0, 3}}, {false, trace{0}}} {
		refuses = step.refused
		before := p.Stats().Corrections
		p.use()
		power := p.record(func() float64 {
			if !p.me.HasComponent(shield) {
				return 0
			}
			return float64(shield.Get(p.me).Power)
		})
		r.Run(time.Second)
		assert.Equal(t, step.want, slices.Compact(*power))
		assert.Equal(t, step.refused, p.Stats().Corrections > before)
	}
}

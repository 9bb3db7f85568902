package systems_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/systems"
)

// newCrateRig returns a rig with crates that slide, and that each player pushes by its Aim.
func newCrateRig(t *testing.T, friction float32) (*rig, donburi.IComponentType) {
	r := newRig(t)
	crate := ecs.Kind(r.Game, "crate", ecs.With(r.body, systems.Interactive()))
	r.each(r.keys, func(t *ecs.Tick, e *donburi.Entry) {
		for c := range t.All(crate) {
			if push := r.keys.Get(e).Aim; push != 0 && systems.Interact(t, e, c) {
				r.body.Get(c).Vel.X += push * t.Seconds()
			}
		}
	})
	r.each(r.body, func(t *ecs.Tick, e *donburi.Entry) {
		if b := r.body.Get(e); e.HasComponent(crate) {
			b.Vel = b.Vel.Limit(max(b.Vel.Len()-friction*t.Seconds(), 0))
			b.glide(t.Seconds())
		}
	})
	return r, crate
}

func TestATouchedObjectIsPredictedUntilTheServerHasCaughtUp(t *testing.T) {
	r, kind := newCrateRig(t, 10)
	p, other := r.start(jittery), r.join()
	crate := r.spawn(kind, Body{Pos: Vec2{X: 0.123}})
	mine, theirs := p.await(crate), other.await(crate)
	path, start := p.follow(mine), r.x(mine)
	assert.False(t, ecs.IsPredicted(mine))

	p.keys().Aim = 20
	r.Run(40 * ms)
	assert.Greater(t, r.x(mine), start, "it moves at once")
	r.Run(400 * ms)
	assert.True(t, ecs.IsPredicted(mine))
	assert.False(t, ecs.IsPredicted(theirs))
	p.keys().Aim = 0
	r.Run(2 * time.Second)

	assert.False(t, ecs.IsPredicted(mine))
	assert.Equal(t, r.x(crate), r.x(mine))
	assert.Zero(t, p.Stats().Corrections)
	least, most := path.stepRange()
	assert.GreaterOrEqual(t, least, 0.0)
	assert.Less(t, most, 1.1*stepPerFrame)
}

func TestAnObjectThatKeepsMovingBlendsBackWithoutTurningRound(t *testing.T) {
	r, kind := newCrateRig(t, 0)
	p := r.start(far)
	mine := p.await(r.spawn(kind, Body{}))
	path := p.follow(mine)
	p.keys().Aim = 2 * speed
	r.Run(500 * ms)
	p.keys().Aim = 0
	r.Run(5 * time.Second)

	assert.False(t, ecs.IsPredicted(mine))
	least, most := path.stepRange()
	assert.GreaterOrEqual(t, least, 0.0)
	assert.Less(t, most, 1.2*stepPerFrame)
}

func TestTwoPlayersPushOneCrateWithoutAJump(t *testing.T) {
	for name, second := range map[string]float32{"together": 6, "against each other": -3} {
		t.Run(name, func(t *testing.T) {
			r, kind := newCrateRig(t, 8)
			a, b := r.start(bad), r.join()
			crate := r.spawn(kind, Body{})
			seenByA, seenByB := a.follow(a.await(crate)), b.follow(b.await(crate))
			fastest := a.record(func() float64 { return float64(r.body.Get(crate).Vel.X) / frameRate })
			a.keys().Aim = 14
			r.Run(200 * ms)
			b.keys().Aim = second
			r.Run(time.Second)
			a.keys().Aim, b.keys().Aim = 0, 0
			r.Run(5 * time.Second)

			require.Greater(t, r.x(crate), 2.0)
			for _, seen := range []*trace{seenByA, seenByB} {
				assert.Equal(t, r.x(crate), seen.last())
				assert.Less(t, seen.maxStep(), 2*slices.Max(*fastest))
			}
		})
	}
}

func TestOnlyAPlayersInputInteracts(t *testing.T) {
	r, kind := newCrateRig(t, 0)
	allowed := map[[2]ecs.PeerID]bool{} // by side, and by the subject's owner
	r.AddSystem(func(t *ecs.Tick) {
		for subject := range t.All(r.body) {
			for crate := range t.All(kind) {
				if systems.Interact(t, subject, crate) {
					assert.True(r.t, subject.HasComponent(r.keys))
					allowed[[2]ecs.PeerID{t.Self(), ecs.Owner(subject)}] = true
				}
			}
		}
	})
	a, b := r.start(far), r.join()
	r.Server.Spawn(a.peer, r.body) // a pet
	r.spawn(kind, Body{})
	r.Run(time.Second)
	assert.Equal(t, map[[2]ecs.PeerID]bool{{0, a.ID()}: true, {0, b.ID()}: true, {a.ID(), a.ID()}: true, {b.ID(), b.ID()}: true}, allowed)
}

func TestASeatIsRewoundWithItsPlayer(t *testing.T) {
	type Seat struct{ Sitter donburi.Entity }
	type Seated struct{ On donburi.Entity }
	r := newRig(t)
	seat, seated := ecs.Component[Seat](r.Game, systems.Interactive()), ecs.Component[Seated](r.Game, ecs.Predicted)
	r.onUse(func(t *ecs.Tick, e *donburi.Entry) {
		for s := range t.All(seat) {
			if seat.Get(s).Sitter == donburi.Null && systems.Interact(t, e, s) {
				seat.Get(s).Sitter = e.Entity()
				donburi.Add(e, seated, &Seated{s.Entity()})
			}
		}
	})
	p, rival := r.start(far), r.join()
	chair := r.Server.Spawn(nil, seat)
	sits := func(p *player, chair *donburi.Entry) *trace {
		return p.record(func() float64 {
			assert.Equal(t, p.me.HasComponent(seated), seat.Get(chair).Sitter == p.me.Entity())
			return map[bool]float64{true: 1}[p.me.HasComponent(seated)]
		})
	}
	won, lost := sits(p, p.await(chair)), sits(rival, rival.await(chair))
	p.use()
	p.moveOnServer(1)
	r.Run(50 * ms)
	rival.use()
	r.Run(2 * time.Second)

	assert.EqualValues(t, 1, p.Stats().Corrections)
	assert.Equal(t, trace{0, 1}, slices.Compact(*won))
	assert.Equal(t, trace{0, 1, 0}, slices.Compact(*lost))
	r.Converge()
}

func TestADoorNeverFlickersShutAsItIsHandedBack(t *testing.T) {
	type Door struct{ Swings int }
	r := newRig(t)
	door := ecs.Component[Door](r.Game, systems.Interactive())
	r.onUse(func(t *ecs.Tick, e *donburi.Entry) {
		for d := range t.All(door) {
			if systems.Interact(t, e, d) {
				door.Get(d).Swings++
			}
		}
	})
	p := r.start(jittery)
	shown := p.await(r.Server.Spawn(nil, door))
	swings := p.record(func() float64 { return float64(door.Get(shown).Swings) })
	for range 20 {
		p.use()
		r.Run(710 * ms)
		assert.False(t, ecs.IsPredicted(shown))
	}
	assert.True(t, slices.IsSorted(*swings))
	assert.EqualValues(t, 20, swings.last())
}

func TestTouchingAMovingObjectDoesNotMakeItJump(t *testing.T) {
	r, kind := newCrateRig(t, 0)
	p := r.start(far)
	mine := p.await(r.spawn(kind, Body{Vel: Vec2{X: speed}}))
	r.Run(time.Second)
	path := p.follow(mine)
	p.keys().Aim = math.SmallestNonzeroFloat32
	r.Run(2 * time.Second)
	least, most := path.stepRange()
	assert.True(t, ecs.IsPredicted(mine))
	assert.GreaterOrEqual(t, least, 0.0)
	assert.Less(t, most, 5*stepPerFrame, "it has 40 strides to make up")
}

package systems_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/shorttest"
	"github.com/oyako-net/oyako/systems"
)

func TestOnlyARealDifferenceIsReplayed(t *testing.T) {
	r := newRig(t)
	p := r.start(jittery)
	before := p.Stats().ReplayedTicks
	p.Input = func() { p.keys().Move = float32(math.Sin(r.Elapsed().Seconds() * 3)) }
	r.Run(20 * time.Second)
	p.moveOnServer(0.001) // less than a step
	r.Run(time.Second)
	assert.Equal(t, before, p.Stats().ReplayedTicks)

	p.moveOnServer(1)
	r.Run(time.Second)
	assert.EqualValues(t, 1, p.Stats().Corrections)
	assert.InDelta(t, 17, p.Stats().ReplayedTicks-before, 5)
}

func TestToleranceBearsWithPhysicsThatDrifts(t *testing.T) {
	corrections := func(opts ...ecs.Option) int64 {
		r := newRig(t, opts...)
		r.each(r.body, func(t *ecs.Tick, e *donburi.Entry) {
			if t.IsServer() {
				r.body.Get(e).Pos.X += r.body.Get(e).Vel.X * t.Seconds() / 1000
			}
		})
		p := r.start(far)
		p.keys().Move = 1
		r.Run(20 * time.Second) // which drifts by 0.094
		p.keys().Move = 0
		r.Run(2 * time.Second)
		assert.Equal(t, r.x(p.onServer), r.x(p.me), "at rest nothing of the drift is left")
		return p.Stats().Corrections
	}
	assert.Greater(t, corrections(), int64(10))
	assert.InDelta(t, 2, corrections(systems.Tolerance(0.04)), 1)
	assert.Zero(t, corrections(systems.Tolerance(0.1)))
}

func TestACorrectionFadesOnScreenAndNeverEntersTheSimulation(t *testing.T) {
	for _, halfLife := range []time.Duration{30 * ms, 120 * ms} {
		r, simulated := newRig(t, systems.Fade(halfLife)), map[float32]bool{}
		r.each(r.body, func(_ *ecs.Tick, e *donburi.Entry) { simulated[r.body.Get(e).Pos.Y] = true })
		p := r.start(far)
		y := p.record(func() float64 { return float64(r.body.Get(p.me).Pos.Y) })
		p.moveOnServer(1)
		r.Until(func() bool { return y.last() > 0 })
		r.Run(halfLife)
		assert.InDelta(t, 0.54, y.last(), 0.06)
		r.Run(2 * time.Second)
		assert.Equal(t, 1.0, y.last())
		assert.Less(t, y.maxStep(), 0.15)
		assert.Equal(t, map[float32]bool{0: true, 1: true}, simulated)
	}
}

func TestWalkersAreSmoothAtAnyFrameRate(t *testing.T) {
	for _, rate := range shorttest.Cases([]int{10, 30, 60, 144, 240}) {
		t.Run(fmt.Sprint(rate), func(t *testing.T) {
			r := newRig(t)
			p, other := r.start(jittery), r.join()
			p.FrameRate, p.keys().Move, other.keys().Move = rate, 1, 1
			r.Run(15 * time.Second)
			own, seen := p.follow(p.me), p.follow(p.await(other.onServer))
			r.Run(15 * time.Second)

			ideal := speed / float64(rate)
			least, most := own.stepRange()
			assert.InEpsilon(t, ideal, least, 0.05)
			assert.InEpsilon(t, ideal, most, 0.05)
			least, most = seen.stepRange()
			assert.GreaterOrEqual(t, least, 0.0)
			assert.InEpsilon(t, ideal, most, 0.25)
		})
	}
}

func TestPressesAndSumsAreNeitherLostNorDoubled(t *testing.T) {
	for _, rate := range []int{10, 60, 240} {
		t.Run(fmt.Sprint(rate), func(t *testing.T) {
			type Tally struct {
				Uses   int
				Turned float32
			}
			r := newRig(t)
			tally := ecs.Component[Tally](r.Game, ecs.Predicted)
			r.each(r.keys, func(_ *ecs.Tick, e *donburi.Entry) {
				tally.Get(e).Turned += r.keys.Get(e).Turn
				if r.keys.Get(e).Use {
					tally.Get(e).Uses++
				}
			})
			p, frame := r.start(bad, tally), 0
			p.FrameRate = rate
			r.Run(5 * time.Second)
			p.Input = func() {
				frame++
				if frame <= 1700 {
					*p.keys() = Keys{Use: frame%17 == 0, Turn: 0.03} // far less than its step
				}
			}
			p.frames(1710)
			r.Run(2 * time.Second)
			assert.Equal(t, 100, tally.Get(p.onServer).Uses)
			assert.InDelta(t, 51, tally.Get(p.onServer).Turned, 1.0/8)
			assert.Equal(t, tally.GetValue(p.onServer), tally.GetValue(p.me))
		})
	}
}

func TestOnApplyLetsAnOutsideEngineFollow(t *testing.T) {
	type Mass struct{ X float32 }
	type Rope struct{ Length float32 }
	r := newRig(t)
	masses, ropes := map[*donburi.Entry]float32{}, map[*donburi.Entry]float32{}
	var mass *donburi.ComponentType[Mass]
	var rope *donburi.ComponentType[Rope]
	mass = ecs.Component[Mass](r.Game, ecs.Predicted, systems.OnApply(func(e *donburi.Entry) { masses[e] = mass.Get(e).X }))
	rope = ecs.Component[Rope](r.Game, ecs.ClientAuthoritative, systems.OnApply(func(e *donburi.Entry) { ropes[e] = rope.Get(e).Length }))
	r.AddClientSystem(func(t *ecs.Tick) {
		for e := range t.Each(rope) {
			ropes[e]++
			rope.Get(e).Length = ropes[e]
		}
	})
	r.each(mass, func(t *ecs.Tick, e *donburi.Entry) {
		masses[e] += t.Seconds()
		mass.Get(e).X = masses[e]
		assert.Equal(r.t, rope.Get(e).Length, ropes[e])
	})
	p := r.start(far, mass, rope)
	other := r.join()
	seen := other.await(p.onServer)
	masses[p.onServer] += 100
	r.Run(2 * time.Second)

	assert.EqualValues(t, 1, p.Stats().Corrections, "an engine that is not rewound would be wrong again and again")
	assert.InDelta(t, masses[p.onServer], masses[p.me], 0.3)
	assert.InDelta(t, masses[p.onServer], masses[seen], 0.3)
}

func TestAnEffectPlaysOnceAcrossReplays(t *testing.T) {
	r, ran, played := newRig(t), 0, 0
	r.onUse(func(t *ecs.Tick, e *donburi.Entry) {
		if !t.IsServer() {
			ran++
			if systems.Once(t, e, "bang") {
				played++
			}
		}
	})
	p := r.start(far)
	for range 20 {
		p.use()
		p.moveOnServer(1)
		r.Run(50 * ms)
	}
	assert.Equal(t, 20, played)
	assert.Greater(t, ran, 60)
}

func TestAnEffectThatACorrectionMovesPlaysOnce(t *testing.T) {
	for name, shove := range map[string]float32{"earlier": 0.5, "into the future": -0.8} {
		r, played := newRig(t), 0
		r.each(r.body, func(t *ecs.Tick, e *donburi.Entry) {
			if x := r.x(e); x >= 5 && x < 5+speed/60 && !t.IsServer() && systems.Once(t, e, "splash") {
				played++
			}
		})
		p := r.start(far)
		p.keys().Move = 1
		r.Until(func() bool { return r.x(p.me) > 4.7 })
		r.body.Get(p.onServer).Pos.X += shove
		r.Until(func() bool { return p.Stats().Corrections > 0 })
		require.Equal(t, 1, played, name)
		r.Run(time.Second)
		assert.Equal(t, 1, played, name)
	}
}

func TestRandomNumbersRepeatOnTheServerAndInReplays(t *testing.T) {
	type draw struct {
		entity ecs.NetID
		tick   int64
		nth    int
	}
	r, drawn, repeats := newRig(t), map[draw]uint64{}, 0
	r.each(r.body, func(t *ecs.Tick, e *donburi.Entry) {
		for nth := range 2 {
			key, n := draw{ecs.ID(e), t.Number(), nth}, systems.Rand(t, e).Uint64()
			if first, ok := drawn[key]; ok {
				repeats++
				require.Equal(r.t, first, n)
			}
			drawn[key] = n
		}
	})
	p, _ := r.start(bad), r.join()
	p.moveOnServer(1)
	r.Run(time.Second)

	distinct := map[uint64]bool{}
	for _, n := range drawn {
		distinct[n] = true
	}
	assert.Len(t, distinct, len(drawn))
	assert.Greater(t, repeats, 500)
	assert.Positive(t, p.Stats().Corrections)
}

func TestConfirmedIsNeitherPredictedNorSmoothed(t *testing.T) {
	r := newRig(t)
	p := r.start(far)
	p.keys().Move = 1
	r.Run(2 * time.Second)
	assert.InDelta(t, r.x(p.onServer)-0.11*speed, systems.Confirmed(p.Client, p.me, r.body).Pos.X, 0.15)
	assert.Equal(t, r.body.GetValue(p.onServer), systems.Confirmed(r.Server, p.onServer, r.body))
}

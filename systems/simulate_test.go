package systems_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/systems"
)

func fly(b *Body, seconds float32) {
	b.Vel.Y -= seconds
	b.glide(seconds)
}

func (r *rig) ball(more ...ecs.Option) donburi.IComponentType {
	return ecs.Kind(r.Game, "ball", ecs.With(r.body, append(more, ecs.ClientSimulated, systems.Simulate(fly, 0.05))...))
}

var timelines = map[string]struct {
	opts  []ecs.Option
	ahead float64 // seconds, of the server
}{"past": {nil, -0.14}, "present": {[]ecs.Option{ecs.Predicted}, 0.14}}

func TestABallCostsNothingBetweenBounces(t *testing.T) {
	for name, timeline := range timelines {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			kind := r.ball(timeline.opts...)
			p := r.start(far)
			cost := func() int64 {
				before := p.peer.Stats()
				r.Run(time.Second)
				after := p.peer.Stats()
				return after.Sent.Payload - after.HeaderBytes - before.Sent.Payload + before.HeaderBytes
			}
			idle := cost()
			ball := r.spawn(kind, Body{Vel: Vec2{X: speed}})
			shown := p.await(ball)
			r.Run(time.Second)
			path := p.follow(shown)

			assert.InDelta(t, idle, cost(), 10)
			assert.InDelta(t, r.x(ball)+timeline.ahead*speed, r.x(shown), 0.2)
			assert.InEpsilon(t, stepPerFrame, path.maxStep(), 0.05)
			r.body.Get(ball).Vel.X = -speed
			assert.Greater(t, cost(), idle+30)
			assert.InDelta(t, r.x(ball)-timeline.ahead*speed, r.x(shown), 0.2)
			assert.Less(t, path.maxStep(), 10*stepPerFrame, "a correction of 80 strides is smoothed")
			r.Converge()
		})
	}
}

func TestALatecomerFindsTheBallWhereOthersSeeIt(t *testing.T) {
	for name, timeline := range timelines {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			kind := r.ball(timeline.opts...)
			r.start(bad)
			ball := r.spawn(kind, Body{Vel: Vec2{X: speed}})
			r.Run(5 * time.Second)
			late := &player{Player: r.Join(nil), rig: r}
			shown := late.await(ball)
			assert.InDelta(t, r.x(ball), r.x(shown), 0.35*speed)
			path := late.follow(shown)
			r.Run(10 * time.Second)
			least, _ := path.stepRange()
			assert.GreaterOrEqual(t, least, 0.0)
			assert.InDelta(t, r.x(ball)+timeline.ahead*speed, r.x(shown), 0.08*speed)
			assert.Zero(t, late.Stats().Corrections)
		})
	}
}

func TestASlowDepartureIsCorrectedAtTheTolerance(t *testing.T) {
	r := newRig(t)
	kind := r.ball()
	r.AddServerSystem(func(t *ecs.Tick) {
		for e := range t.Each(kind) {
			r.body.Get(e).Pos.X += 0.1 * t.Seconds() // a wind
		}
	})
	p := r.start(far)
	shown := p.await(r.spawn(kind, Body{}))
	first := p.ShownTick()
	behind := p.record(func() float64 { return (p.ShownTick()-first)/600 - r.x(shown) })
	r.Run(5 * time.Second)
	assert.InDelta(t, 0.05, slices.Max(*behind), 0.01)
}

func TestAPlayerReturnsAPredictedBallWithoutACorrection(t *testing.T) {
	r := newRig(t)
	kind := r.ball(ecs.Predicted)
	r.onUse(func(t *ecs.Tick, _ *donburi.Entry) {
		for e := range t.Each(kind, r.body) {
			r.body.Get(e).Vel.X *= -1
		}
	})
	p := r.start(jittery)
	shown := p.await(r.spawn(kind, Body{Vel: Vec2{X: speed}}))
	r.Run(time.Second)
	path := p.follow(shown)
	for i := range 10 {
		p.use()
		p.frames(3)
		assert.Equal(t, i%2 == 0, r.body.Get(shown).Vel.X < 0, "it turns at once")
		r.Run(700 * ms)
	}
	assert.Zero(t, p.Stats().Corrections)
	assert.Less(t, path.maxStep(), 1.05*stepPerFrame)
}

func TestChaseCapsHowFastAPredictedBallIsCorrected(t *testing.T) {
	r := newRig(t)
	kind := r.ball(ecs.Predicted, systems.Chase("Pos", nil, 2*speed))
	p := r.start(far)
	ball := r.spawn(kind, gliding)
	path := p.follow(p.await(ball))
	r.Run(time.Second)
	r.body.Get(ball).Vel.X = -speed
	r.Run(time.Second)
	assert.Less(t, path.maxStep(), 2.01*stepPerFrame)
	assert.InDelta(t, r.x(ball)-0.14*speed, path.last(), 0.2)
}

func TestAClientOnlySystemRunsFromReplicatedState(t *testing.T) {
	type Gait struct{ Steps int }
	r := newRig(t)
	gait := ecs.Component[Gait](r.Game, ecs.ClientSimulated)
	r.AddClientSystem(func(t *ecs.Tick) {
		for e := range t.Each(gait, r.body) {
			if r.body.Get(e).Vel.X > 0 {
				gait.Get(e).Steps++
			}
		}
	})
	p, other := r.start(far, gait), r.join()
	p.keys().Move = 1
	p.moveOnServer(1)
	r.Run(time.Second)
	p.keys().Move = 0
	r.Run(time.Second)
	assert.InDelta(t, 60, gait.Get(p.me).Steps, 1)
	assert.InDelta(t, 60, gait.Get(other.await(p.onServer)).Steps, 2)
	assert.Zero(t, gait.Get(p.onServer).Steps)
}

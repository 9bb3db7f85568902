package systems_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/components"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/netsim"
	"github.com/oyako-net/oyako/systems"
)

// observe has the server set a component by the time, in seconds, and calls
// check in every frame with what is shown and the time of that. Snapshots come ten a second.
func observe[T any](t *testing.T, at func(seconds float64) T, check func(shown T, seconds float64), opts ...ecs.Option) {
	g := ecs.NewGame("observed", ecs.SendRate(10))
	c := ecs.Component[T](g, opts...)
	g.AddServerSystem(func(t *ecs.Tick) {
		for e := range t.Each(c) {
			c.SetValue(e, at(float64(t.Number())/60))
		}
	})
	m := netsim.NewMatch(t, g, &netsim.Options{Conditions: jittery, FrameRate: frameRate})
	id, p := ecs.ID(m.Server.Spawn(nil, c)), m.Join(nil)
	m.Run(3 * time.Second)
	e, _ := p.Entry(id)
	p.Draw = func() { check(c.GetValue(e), p.ShownTick()/60) }
	m.Run(5 * time.Second)
}

func TestEachFieldIsInterpolatedByItsRule(t *testing.T) {
	type Fields struct {
		Linear, Held float64
		Radians      float64         `net:"angle,bits=16"`
		Degrees      float64         `net:"angle=360,bits=16"`
		Facing       components.Quat `net:"quat,bits=16"`
		Count, Own   int
	}
	at := func(s float64) Fields {
		n := int(math.Round(s * 600))
		return Fields{s, s, 20 * s, 1000 * s, components.AxisAngle(components.Vec3{X: 1, Z: 2}, float32(20*s)), n, n}
	}
	var worst [7]float64
	observe(t, at, func(got Fields, s float64) {
		want, last, up := at(s), at(math.Floor(s*10)/10), components.Vec3{Y: 1}
		for i, miss := range []float64{
			got.Linear - want.Linear, got.Held - last.Held, float64(got.Count - last.Count), float64(got.Own-want.Own) / 1000,
			math.Remainder(got.Radians-want.Radians, 2*math.Pi), math.Remainder(got.Degrees-want.Degrees, 360) / 10,
			float64(got.Facing.Rotate(up).Sub(want.Facing.Rotate(up)).Len()),
		} {
			worst[i] = max(worst[i], math.Abs(miss))
		}
	}, systems.Stepped("Held"), systems.Blend("Own", func(from, to int, f float32) int { return from + int(f*float32(to-from)) }))
	assert.InDeltaSlice(t, make([]float64, len(worst)), worst[:], 0.002)
}

func TestHermiteFollowsACurve(t *testing.T) {
	circle := func(s float64) Body {
		return Body{components.Heading(float32(8 * s)), components.Heading(float32(8*s + math.Pi/2)).Scale(8)}
	}
	worst := func(opts ...ecs.Option) (miss float32) {
		observe(t, circle, func(b Body, s float64) { miss = max(miss, b.Pos.Sub(circle(s).Pos).Len()) }, opts...)
		return miss
	}
	assert.Greater(t, worst(), float32(0.07))
	assert.Less(t, worst(systems.Hermite("Pos", "Vel")), float32(0.005))
}

func TestAStraightWalkerNeverStepsBackUnderJitter(t *testing.T) {
	r := newRig(t)
	p, walker := r.start(bad), r.join()
	walker.keys().Move = 1
	path := p.follow(p.await(walker.onServer))
	r.Run(time.Minute)
	least, most := path.stepRange()
	assert.GreaterOrEqual(t, least, 0.0)
	assert.Less(t, most, 1.5*stepPerFrame)
}

func TestWhatRestedSetsOffWithoutCreepingEarly(t *testing.T) {
	r := newRig(t)
	kind := r.glider()
	p := r.start(jittery)
	e := r.spawn(kind, Body{})
	shown := p.await(e)
	r.Run(3 * time.Second)
	r.body.Get(e).Vel.X = speed
	from := float64(r.Server.Tick())
	miss := p.record(func() float64 { return math.Abs(r.x(shown) - max(p.ShownTick()-from, 0)*speed/60) })
	r.Run(time.Second)
	assert.Less(t, slices.Max(*miss), speed/60)
}

func TestSpawnsDespawnsAndMessagesKeepStepWithWhatIsShown(t *testing.T) {
	type Flash struct{}
	r := newRig(t)
	kind, flash := r.glider(), ecs.Message[Flash](r.Game, ecs.Ordered)
	var at []float64 // the seconds of its life that had been shown at each event
	r.AddServerSystem(func(t *ecs.Tick) {
		for e := range t.Each(kind) {
			switch int(math.Round(r.x(e) * 60 / speed)) {
			case 30:
				assert.NoError(r.t, flash.Send(t, ecs.ToEntity(e), Flash{}))
			case 60:
				t.Despawn(e)
			}
		}
	})
	p, x := r.start(jittery), 0.0
	p.OnSpawn(func(*donburi.Entry) { at = append(at, x) })
	flash.On(p.Client, func(*ecs.Tick, ecs.Received[Flash]) { at = append(at, x) })
	p.OnDespawn(func(replication.Departure) { at = append(at, x) })
	r.spawn(kind, Body{Vel: Vec2{X: speed}})
	born := float64(r.Server.Tick())
	p.Draw = func() { x = (p.ShownTick() - born) / 60 }
	r.Run(2 * time.Second)
	assert.InDeltaSlice(t, []float64{0, 0.5, 1}, at, 0.034)
	assert.Len(t, at, 3)
}

func TestComponentsComeAndGoWithTheValuesOfTheirTick(t *testing.T) {
	type Phase struct{ N int }
	type Shield struct {
		N    int
		Mesh string `net:"-"`
	}
	r := newRig(t)
	phase, shield := ecs.Component[Phase](r.Game), ecs.Component[Shield](r.Game)
	dead, alarm := ecs.Tag(r.Game, "dead"), ecs.Tag(r.Game, "alarm", ecs.Latest)
	r.AddServerSystem(func(t *ecs.Tick) {
		for e := range t.Each(phase) {
			if t.Number()%23 > 2 && t.Number()%23 != 9 {
				continue
			}
			phase.Get(e).N++
			if phase.Get(e).N%2 == 0 {
				donburi.Add(e, shield, &Shield{N: phase.Get(e).N})
				e.RemoveComponent(dead)
				e.RemoveComponent(alarm)
			} else {
				e.RemoveComponent(shield)
				e.AddComponent(dead)
				e.AddComponent(alarm)
			}
		}
	})
	check := func(e *donburi.Entry) {
		n := phase.Get(e).N
		require.Equal(t, []bool{n%2 == 0, n%2 == 1}, []bool{e.HasComponent(shield), e.HasComponent(dead)}, "phase %d", n)
		if n%2 == 0 {
			require.Equal(t, Shield{n, "bubble"}, shield.GetValue(e))
		}
	}
	var shown *donburi.Entry
	r.AddClientSystem(func(tick *ecs.Tick) {
		if shown != nil {
			check(shown)
			require.Equal(t, systems.Confirmed(tick, shown, phase), phase.GetValue(shown), "systems see the newest")
		}
	})
	p := r.start(bad)
	p.OnChange(shield, func(e *donburi.Entry) {
		if e.HasComponent(shield) {
			shield.Get(e).Mesh = "bubble"
		}
	})
	e := p.await(r.Server.Spawn(nil, phase, shield))
	r.Run(time.Second)
	shown = e
	behind := 0
	p.Draw = func() {
		check(shown)
		require.Equal(t, systems.Confirmed(p.Client, shown, phase).N%2 == 1, shown.HasComponent(alarm), "what is Latest does not wait")
		if shown.HasComponent(alarm) != shown.HasComponent(dead) {
			behind++
		}
	}
	r.Run(20 * time.Second)
	assert.Greater(t, behind, 100)
	r.Converge()
}

func TestAPredictedRotationThatHasDriftedOffUnitLengthRestsOnTheServersValue(t *testing.T) {
	r := newRig(t)
	pose := ecs.Component[components.Transform3D](r.Game, ecs.Predicted)
	p := r.start(bad, pose)
	drifted := components.Quat{Y: 0.6, W: 0.8001}
	pose.Get(p.onServer).Rotation = drifted
	r.Converge()
	assert.Equal(t, drifted, pose.Get(p.me).Rotation)
}

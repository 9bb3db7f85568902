package systems_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/components"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication/netsim"
	"github.com/oyako-net/oyako/systems"
)

func TestSeenIsWhatWasOnScreenAtThePress(t *testing.T) {
	type look struct{ x, aim float64 }
	for name, opts := range map[string][]ecs.Option{
		"interpolated": nil,
		"Hermite":      {systems.Hermite("Pos", "Vel")},
		"simulated":    {ecs.ClientSimulated, systems.Simulate(func(*Body, float32) {}, 0.01)},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			kind, looks := r.glider(append(opts, systems.LagCompensated(time.Second))...), map[bool][]look{}
			r.onUse(func(t *ecs.Tick, e *donburi.Entry) {
				for target := range t.All(kind) {
					seen, ok := systems.Seen(t, e, target, r.body)
					assert.True(r.t, ok)
					looks[t.IsServer()] = append(looks[t.IsServer()], look{float64(seen.Pos.X), float64(r.keys.Get(e).Aim)})
				}
			})
			p := r.start(jittery)
			shown := p.await(r.spawn(kind, gliding))
			r.Run(time.Second)
			var screen []look
			frame := 0
			p.Input = func() {
				frame++
				p.keys().Aim = float32(frame)
				if frame%13 == 0 && len(screen) < 50 {
					p.keys().Use = true
					screen = append(screen, look{r.x(shown), float64(frame)})
				}
			}
			r.Run(6 * time.Second)

			for _, side := range []bool{true, false} {
				require.Len(t, looks[side], 50)
				for i, want := range screen {
					assert.InDelta(t, want.x, looks[side][i].x, 0.005)
					assert.Equal(t, want.aim, looks[side][i].aim)
				}
			}
		})
	}
}

func TestSeenHasTheShooterWhereItsOwnScreenHadIt(t *testing.T) {
	for _, rate := range []int{30, 60, 144} {
		t.Run(fmt.Sprint(rate, " frames a second"), func(t *testing.T) {
			r, seenAt := newRig(t, systems.LagCompensated(time.Second)), map[bool][]float64{}
			r.onUse(func(t *ecs.Tick, e *donburi.Entry) {
				seen, _ := systems.Seen(t, e, e, r.body)
				seenAt[t.IsServer()] = append(seenAt[t.IsServer()], float64(seen.Pos.X))
			})
			r.each(r.keys, func(t *ecs.Tick, e *donburi.Entry) {
				if t.Number()%50 == 0 {
					r.body.Get(e).Pos.X += 3
					systems.Teleport(t, e)
				}
			})
			p := r.start(jittery)
			p.FrameRate = rate
			p.keys().Move = 1
			r.Run(2 * time.Second)
			var screen []float64
			frame := 0
			p.Input = func() {
				frame++
				if frame%7 == 0 && len(screen) < 60 {
					p.keys().Use = true
					screen = append(screen, r.x(p.me))
				}
			}
			r.Until(func() bool { return len(seenAt[true]) == 60 })

			assert.InDeltaSlice(t, screen, seenAt[true], 0.005, "on the server")
			assert.InDeltaSlice(t, screen, seenAt[false], 0.005, "on the client")
		})
	}
}

func TestSeenLooksBackNoFurtherThanItsWindow(t *testing.T) {
	r := newRig(t)
	kind, back := r.glider(systems.LagCompensated(200*ms)), 0.0
	r.onUse(func(t *ecs.Tick, e *donburi.Entry) {
		for target := range t.All(kind) {
			if seen, _ := systems.Seen(t, e, target, r.body); t.IsServer() {
				back = (r.x(target) - float64(seen.Pos.X)) / speed
			}
		}
	})
	p := r.start(netsim.Conditions{RTT: 600 * ms})
	r.spawn(kind, gliding)
	r.Run(2 * time.Second)
	p.use()
	r.Run(time.Second)
	assert.InDelta(t, 0.2, back, 0.002)
}

func TestRaycastHitsTheNearestThatTheShooterSaw(t *testing.T) {
	// Each casts along Y, from x.
	shapes := map[string]func(x float32, at Vec2) (float32, bool){
		"circle": func(x float32, at Vec2) (float32, bool) {
			return components.Circle{Center: at, Radius: 0.1}.Cast(components.Ray2{Origin: Vec2{X: x}, Direction: Vec2{Y: 1}})
		},
		"sphere": func(x float32, at Vec2) (float32, bool) {
			ray := components.Ray3{Origin: components.Vec3{Z: x}, Direction: components.Vec3{Y: 1}}
			return components.Sphere{Center: components.Vec3{Y: at.Y, Z: at.X}, Radius: 0.1}.Cast(ray)
		},
	}
	for name, cast := range shapes {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			kind := r.glider(systems.LagCompensated(time.Second))
			var hit *donburi.Entry
			var distance float32
			r.onUse(func(t *ecs.Tick, e *donburi.Entry) {
				hit, distance = systems.Raycast(t, e, r.body, 40, func(_ *donburi.Entry, b Body) (float32, bool) { return cast(r.keys.Get(e).Aim, b.Pos) })
			})
			p := r.start(jittery)
			shoot := func(x float64) {
				p.keys().Aim = float32(x)
				p.use()
				r.Run(time.Second) // the server judges last
			}
			r.spawn(kind, Body{Pos: Vec2{Y: 9}, Vel: gliding.Vel})
			near := r.spawn(kind, Body{Pos: Vec2{Y: 5}, Vel: gliding.Vel})
			shown := p.await(near)
			r.spawn(kind, Body{Pos: Vec2{X: -5}}) // its past is far shorter than the others'
			r.Run(time.Second)

			shoot(r.x(shown))
			assert.Same(t, near, hit)
			assert.InDelta(t, 4.9, distance, 0.01)
			shoot(r.x(near))
			assert.Nil(t, hit, "it is shown elsewhere")
			assert.EqualValues(t, 40, distance)
			r.spawn(kind, Body{Pos: Vec2{Y: 2}})
			shoot(0)
			assert.Nil(t, hit, "neither the shooter nor what it has yet to see")
		})
	}
}

func TestEachPressCountsAsItsOwnFrameAimedIt(t *testing.T) {
	type Hands struct {
		Aim         float32
		Shoot, Jump bool `net:"pressed"`
		Holds       bool // goes down with Shoot
	}
	type Voice struct{ Talks bool }
	type look struct{ x, aim float64 }
	r := newRig(t)
	hands, voice := ecs.Input[Hands](r.Game), ecs.Input[Voice](r.Game)
	kind := r.glider(systems.LagCompensated(time.Second))
	var shots []look
	jumps, held := 0, false
	r.each(hands, func(t *ecs.Tick, e *donburi.Entry) {
		h := hands.Get(e)
		if !t.IsServer() {
			return
		}
		if h.Jump {
			jumps++
		}
		assert.False(r.t, h.Holds && !held && !h.Shoot, "a held field has come before its press")
		held = h.Holds
		for target := range t.All(kind) {
			if seen, _ := systems.Seen(t, e, target, r.body); h.Shoot {
				shots = append(shots, look{float64(seen.Pos.X), float64(h.Aim)})
			}
		}
	})
	p := r.start(jittery, hands, voice)
	shown := p.await(r.spawn(kind, gliding))
	r.Run(time.Second)

	// A jump comes in the frame before each shot, or in the one after it.
	var screen []look
	for i := range 50 {
		for frame := range 13 {
			h := Hands{Aim: float32(13*i + frame), Shoot: frame == 1, Holds: frame >= 1 && frame < 6, Jump: frame == 2*(i%2)}
			hands.SetValue(p.me, h)
			if h.Shoot {
				screen = append(screen, look{r.x(shown), float64(h.Aim)})
			}
			p.frames(1)
		}
	}
	r.Run(time.Second)
	assert.Equal(t, 50, jumps)
	require.Len(t, shots, 50)
	for i, want := range screen {
		assert.InDelta(t, want.x, shots[i].x, 0.005)
		assert.Equal(t, want.aim, shots[i].aim)
	}
}

func TestPressesInTheFramesOfOneTickKeepTheirOrder(t *testing.T) {
	type Hands struct {
		Slot int  `net:"pressed"`
		Jump bool `net:"pressed"`
	}
	r := newRig(t, systems.LagCompensated(time.Second))
	hands, chosen := ecs.Input[Hands](r.Game), 0
	r.each(hands, func(t *ecs.Tick, e *donburi.Entry) {
		if slot := hands.Get(e).Slot; slot != 0 && t.IsServer() {
			chosen = slot
		}
	})
	p := r.start(jittery, hands)
	for range 20 {
		for _, h := range []Hands{{Slot: 1}, {Slot: 2, Jump: true}, {Slot: 3}} {
			hands.SetValue(p.me, h)
			p.frames(1)
		}
		p.frames(71)
		require.Equal(t, 3, chosen)
	}
}

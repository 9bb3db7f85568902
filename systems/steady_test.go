package systems_test

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/components"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/shorttest"
	"github.com/oyako-net/oyako/systems"
)

// turnRate, in radians a second, makes more than half a turn between what a client predicts and what it interpolates.
const turnRate = 13.0

// maxThrottledPace allows for a value that is smoothed between ten samples a second, and so pulses by itself.
const maxThrottledPace = 3.3

var spinAxis = components.Vec3{X: 1.0 / 3, Y: 2.0 / 3, Z: -2.0 / 3}

// Mover has a field of each type that is blended, and the rates at which they change.
type Mover struct {
	Level   float64
	Pos     Vec2            `net:"step=1/4096"`
	Radians float32         `net:"angle,bits=16"`
	Degrees float64         `net:"angle=360,bits=16"`
	Facing  components.Quat `net:"quat,bits=16"`
	Custom  float64         // by the game's own function

	Rise, TurnRadians, TurnDegrees float64
	Vel                            Vec2
	Spin                           components.Vec3
}

var steadyMover = Mover{
	Facing: components.AxisAngle(components.Vec3{X: 1}, 1),
	Rise:   -speed, TurnRadians: turnRate, TurnDegrees: -turnRate * 180 / math.Pi,
	Vel: Vec2{X: 0.6 * speed, Y: -0.8 * speed}, Spin: spinAxis.Scale(turnRate),
}

func (m *Mover) move(seconds float32) {
	m.Level += m.Rise * float64(seconds)
	m.Pos = m.Pos.Add(m.Vel.Scale(seconds))
	m.Radians = float32(math.Remainder(float64(m.Radians)+m.TurnRadians*float64(seconds), 2*math.Pi))
	m.Degrees += m.TurnDegrees * float64(seconds) // never wrapped
	m.Facing = components.AxisAngle(spinAxis, turnRate*seconds).Mul(m.Facing)
	m.Custom += speed * float64(seconds)
}

// turned returns the angle from one rotation to another, which is negative if it goes against spinAxis.
func turned(from, to components.Quat) float64 {
	d := to.Mul(components.Quat{X: -from.X, Y: -from.Y, Z: -from.Z, W: from.W})
	axis := components.Vec3{X: d.X, Y: d.Y, Z: d.Z}
	angle := 2 * math.Atan2(float64(axis.Len()), math.Abs(float64(d.W)))
	return math.Copysign(angle, float64(axis.Dot(spinAxis)*d.W))
}

var moverFields = [...]string{"Level", "Pos.X", "Pos.Y", "Radians", "Degrees", "Facing", "Custom"}

// secondsSince returns how far each of moverFields has come from another value, as the time that steady motion takes for that.
func (m *Mover) secondsSince(old Mover) [len(moverFields)]float64 {
	rates := &steadyMover
	return [...]float64{
		(m.Level - old.Level) / rates.Rise,
		float64((m.Pos.X - old.Pos.X) / rates.Vel.X),
		float64((m.Pos.Y - old.Pos.Y) / rates.Vel.Y),
		math.Remainder(float64(m.Radians-old.Radians), 2*math.Pi) / rates.TurnRadians,
		math.Remainder(m.Degrees-old.Degrees, 360) / rates.TurnDegrees,
		turned(old.Facing, m.Facing) / turnRate,
		(m.Custom - old.Custom) / speed,
	}
}

// moverModes returns the display modes, each applied to every field that it can be.
func moverModes() map[string][]ecs.Option {
	var hermite, ahead, chased, beyond []ecs.Option
	for _, f := range []struct {
		position, velocity string
		far                float64
	}{{"Level", "Rise", 4}, {"Pos", "Vel", 4}, {"Radians", "TurnRadians", 3}, {"Degrees", "TurnDegrees", 170}, {"Facing", "Spin", 3}} {
		hermite = append(hermite, systems.Hermite(f.position, f.velocity))
		ahead = append(ahead, systems.Extrapolate(f.position, f.velocity, 300*ms))
		chased = append(chased, systems.Chase(f.position, nil, 0.1))
		beyond = append(beyond, systems.TeleportBeyond(f.position, f.far))
	}
	throttle := []ecs.Option{systems.Throttle(10)}
	return map[string][]ecs.Option{
		"interpolated": nil, "TeleportBeyond": beyond, "Hermite": hermite,
		"Smooth": {systems.Smooth(50 * ms)}, "slow Smooth": {systems.Smooth(250 * ms)},
		"Chase": chased, "Extrapolate": ahead, "Extrapolate and Chase": slices.Concat(ahead, chased),
		"Throttle": throttle, "Throttle and Chase": slices.Concat(throttle, chased), "Throttle and Extrapolate": slices.Concat(throttle, ahead),
	}
}

// steadyRig is a game with a kind of Mover for each display mode, and two players who watch one entity of each.
type steadyRig struct {
	*rig
	mover         *donburi.ComponentType[Mover]
	seat          *donburi.ComponentType[Seat]
	clock         *donburi.ComponentType[Clock]
	modes         []string // sorted
	kinds         map[string]donburi.IComponentType
	movers        map[string]*donburi.Entry // on the server
	viewer, other *player
	maxPace       float64               // the largest step that is no leap
	paces         map[string]*paceRange // by screen, mode and field
}

// Clock changes in every tick, so that its entity has a new sample even when a Mover is throttled.
type Clock struct{ Ticks int }

// paceRange is the smallest and the largest step of a frame, where 1 is that of steady motion.
type paceRange struct{ least, most float64 }

// newSteadyRig declares the kinds, each with more options. It leaves out those modes that the options cannot be combined with.
func newSteadyRig(t *testing.T, ownership ...ecs.Option) *steadyRig {
	r := &steadyRig{rig: newRig(t), maxPace: 2.5, kinds: map[string]donburi.IComponentType{}, movers: map[string]*donburi.Entry{}, paces: map[string]*paceRange{}}
	r.mover = ecs.Component[Mover](r.Game, systems.Blend("Custom", func(from, to float64, f float32) float64 { return from + (to-from)*float64(f) }))
	r.seat = ecs.Component[Seat](r.Game, systems.Attach("On", r.mover, func(parent Mover, _ Seat) Mover { return parent }))
	r.clock = ecs.Component[Clock](r.Game)
	for mode, options := range moverModes() {
		probe := ecs.NewGame("probe")
		ecs.Component[Mover](probe, slices.Concat(ownership, options)...)
		if err := probe.Check(); err != nil {
			require.ErrorContains(t, err, "cannot be held back")
			continue
		}
		r.modes = append(r.modes, mode)
	}
	slices.Sort(r.modes)
	for _, mode := range r.modes {
		r.kinds[mode] = ecs.Kind(r.Game, mode, ecs.With(r.mover, slices.Concat(ownership, moverModes()[mode])...))
	}
	r.each(r.clock, func(_ *ecs.Tick, e *donburi.Entry) { r.clock.Get(e).Ticks++ })
	return r
}

func (r *steadyRig) step(t *ecs.Tick) {
	for e := range t.Each(r.mover) {
		r.mover.Get(e).move(t.Seconds())
	}
}

func (r *steadyRig) spawnMover(kind donburi.IComponentType, more ...donburi.IComponentType) *donburi.Entry {
	e := r.Server.Spawn(nil, append(more, kind)...)
	r.mover.SetValue(e, steadyMover)
	return e
}

// begin starts the match, and spawns a mover in each mode, with more components.
func (r *steadyRig) begin(more ...donburi.IComponentType) {
	r.viewer, r.other = r.start(jittery), r.join()
	for _, mode := range r.modes {
		r.movers[mode] = r.spawnMover(r.kinds[mode], more...)
	}
}

// watch lets the display settle, and from then on measures the steps on some players' screens.
func (r *steadyRig) watch(players ...*player) {
	r.Run(2 * time.Second)
	for _, p := range players {
		var measures []func()
		for _, mode := range r.modes {
			measures = append(measures, r.measure(p, mode))
		}
		p.Draw = func() {
			for _, measure := range measures {
				measure()
			}
		}
	}
}

func (r *steadyRig) measure(p *player, mode string) func() {
	shown := p.await(r.movers[mode])
	last := r.mover.GetValue(shown)
	var paces [len(moverFields)]paceRange
	for i, field := range moverFields {
		paces[i] = paceRange{math.Inf(1), math.Inf(-1)}
		r.paces[fmt.Sprintf("player %d, %s, %s", p.ID(), mode, field)] = &paces[i]
	}
	return func() {
		for i, seconds := range r.mover.Get(shown).secondsSince(last) {
			paces[i] = paceRange{min(paces[i].least, seconds*frameRate), max(paces[i].most, seconds*frameRate)}
		}
		last = r.mover.GetValue(shown)
	}
}

// change does something to each mover, and lets time pass.
func (r *steadyRig) change(do func(*donburi.Entry), then time.Duration) {
	for _, mode := range r.modes {
		do(r.movers[mode])
	}
	r.Run(then)
}

func (r *steadyRig) handTo(owner ecs.PeerID, then time.Duration) {
	r.change(func(e *donburi.Entry) { ecs.SetOwner(e, owner) }, then)
}

// check fails on a step back or a leap, on a mover that stood still, and on one that does not end on the server's value.
func (r *steadyRig) check() {
	r.t.Helper()
	require.NotEmpty(r.t, r.paces)
	for _, name := range slices.Sorted(maps.Keys(r.paces)) {
		const rounding = 0.02
		pace, maxPace := r.paces[name], r.maxPace
		if strings.Contains(name, "Throttle") {
			maxPace = maxThrottledPace
		}
		if !(pace.least > -rounding && pace.most > 0.9 && pace.most < maxPace) {
			r.t.Errorf("%s: steps from %.2f to %.2f", name, pace.least, pace.most)
		}
	}
	r.Converge()
}

func TestSteadyMotionIsShownSteadily(t *testing.T) {
	simulate := systems.Simulate((*Mover).move, 0.05)
	for name, c := range shorttest.Named(map[string]struct {
		ownership []ecs.Option
		stepped   bool // by a system
		busy      bool // another of its components changes in every tick
	}{
		"server's":            {stepped: true},
		"server's, and busy":  {stepped: true, busy: true},
		"simulated":           {ownership: []ecs.Option{ecs.ClientSimulated, simulate}},
		"simulated by itself": {ownership: []ecs.Option{ecs.ClientSimulated}, stepped: true},
		"simulated, ahead":    {ownership: []ecs.Option{ecs.ClientSimulated, ecs.Predicted, simulate}},
	}) {
		t.Run(name, func(t *testing.T) {
			r := newSteadyRig(t, c.ownership...)
			if c.stepped {
				r.AddSystem(r.step)
			}
			if c.busy {
				r.begin(r.clock)
			} else {
				r.begin()
			}
			r.watch(r.viewer)
			r.Run(2 * time.Second)
			r.handTo(r.viewer.ID(), time.Second)
			r.handTo(ecs.Nobody, time.Second)
			r.check()
		})
	}
}

func TestSteadyMotionIsKeptThroughHandoversOfAPredictedEntity(t *testing.T) {
	r := newSteadyRig(t, ecs.Predicted)
	r.AddSystem(r.step)
	r.begin()
	r.watch(r.viewer, r.other)
	for _, held := range shorttest.Cases([]time.Duration{1500 * ms, 210 * ms}) { // the second ends before the display has settled
		r.handTo(r.viewer.ID(), held)
		r.handTo(r.other.ID(), held)
		r.handTo(r.viewer.ID(), held)
		r.handTo(ecs.Nobody, 1500*ms)
	}
	r.check()
}

func TestSteadyMotionIsKeptForANewOwnerWhoWritesIt(t *testing.T) {
	r := newSteadyRig(t, ecs.ClientAuthoritative)
	r.AddSystem(r.step)
	r.begin()
	r.watch(r.viewer)
	r.handTo(r.viewer.ID(), 1500*ms)
	r.check()
}

func TestANewOwnerBuildsOnWhatTheServerSetAtTheHandover(t *testing.T) {
	r := newSteadyRig(t, ecs.ClientAuthoritative)
	r.begin()
	r.viewer.Input = func() {
		for _, e := range r.viewer.all(r.mover) {
			if ecs.IsMine(e) {
				r.mover.Get(e).Pos.Y++
			}
		}
	}
	r.Run(time.Second)
	r.change(func(e *donburi.Entry) { r.mover.Get(e).Pos.Y = 1000 }, 0)
	r.handTo(r.viewer.ID(), time.Second)
	for mode, e := range r.movers {
		assert.Greater(t, r.mover.Get(e).Pos.Y, float32(1050), mode)
	}
}

func TestSteadyMotionIsKeptForAFormerOwnerWhoWroteIt(t *testing.T) {
	for name, toPlayer := range map[string]bool{"to the server": false, "to another player": true} {
		t.Run(name, func(t *testing.T) {
			r := newSteadyRig(t, ecs.ClientAuthoritative)
			r.AddServerSystem(func(t *ecs.Tick) {
				for e := range t.All(r.mover) {
					if ecs.Owner(e) == ecs.Nobody {
						r.mover.Get(e).move(t.Seconds())
					}
				}
			})
			r.AddClientSystem(r.step)
			if toPlayer { // it does stop until that player has heard, which extrapolation overshoots
				r.modes = slices.DeleteFunc(r.modes, func(mode string) bool { return strings.Contains(mode, "Extrapolate") })
			}
			r.begin()
			r.handTo(r.viewer.ID(), 0)
			r.watch(r.viewer)
			if toPlayer {
				r.handTo(r.other.ID(), 1500*ms)
			}
			r.handTo(ecs.Nobody, 1500*ms)
			r.check()
		})
	}
}

func TestSteadyMotionIsKeptThroughAnInteraction(t *testing.T) {
	r := newSteadyRig(t, systems.Interactive())
	r.onUse(func(t *ecs.Tick, player *donburi.Entry) {
		for e := range t.All(r.mover) {
			systems.Interact(t, player, e)
		}
	})
	r.AddSystem(r.step)
	r.begin()
	r.watch(r.viewer)
	shown := r.viewer.await(r.movers["interpolated"])
	for _, pause := range []time.Duration{100 * ms, 1500 * ms} {
		r.viewer.use()
		assert.True(t, ecs.IsPredicted(shown))
		r.Until(func() bool { return !ecs.IsPredicted(shown) })
		r.Run(pause)
	}
	r.check()
}

func TestSteadyMotionIsKeptThroughBoardingAndLeaving(t *testing.T) {
	for _, parentMode := range shorttest.Cases([]string{"interpolated", "Chase"}) {
		t.Run(parentMode, func(t *testing.T) {
			r := newSteadyRig(t, ecs.Predicted)
			r.AddSystem(r.step)
			r.begin(r.seat)
			truck := r.spawnMover(r.kinds[parentMode])
			r.handTo(r.viewer.ID(), 0)
			r.watch(r.viewer, r.other)
			for _, driver := range []ecs.PeerID{ecs.Nobody, r.other.ID()} {
				ecs.SetOwner(truck, driver)
				r.Run(time.Second)
				for _, parent := range []donburi.Entity{truck.Entity(), donburi.Null} {
					r.change(func(e *donburi.Entry) { r.seat.Get(e).On = parent }, 1500*ms)
				}
			}
			r.check()
		})
	}
}

func TestSteadyMotionIsKeptThroughAChangeOfKind(t *testing.T) {
	r := newSteadyRig(t)
	r.AddSystem(r.step)
	r.begin()
	r.watch(r.viewer)
	r.maxPace = maxThrottledPace
	// Each entity goes on by 1, 2, 3, ... modes, so that every mode follows every other.
	offset := 0
	for by := 1; by < len(r.modes); by++ {
		for i, mode := range r.modes {
			r.movers[mode].RemoveComponent(r.kinds[r.modes[(i+offset)%len(r.modes)]])
			r.movers[mode].AddComponent(r.kinds[r.modes[(i+offset+by)%len(r.modes)]])
		}
		offset += by
		r.Run(time.Second)
	}
	r.check()
}

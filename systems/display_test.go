package systems_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/components"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/shorttest"
	"github.com/oyako-net/oyako/replication/netsim"
	"github.com/oyako-net/oyako/systems"
)

var (
	extrapolate = systems.Extrapolate("Pos", "Vel", 200*ms)
	chase       = systems.Chase("Pos", nil, 1)
	modes       = map[string][]ecs.Option{
		"Latest": {ecs.Latest}, "Interpolated": nil, "Hermite": {systems.Hermite("Pos", "Vel")}, "Smooth": {systems.Smooth(50 * ms)},
		"Chase": {chase}, "Extrapolate": {extrapolate}, "Extrapolate and Chase": {extrapolate, chase},
	}
)

// scene is one glider, and a player who watches it.
type scene struct {
	*rig
	watcher         *player
	onServer, shown *donburi.Entry
}

func newScene(t *testing.T, c netsim.Conditions, b Body, shown ...ecs.Option) scene {
	r := newRig(t)
	kind := r.glider(shown...)
	s := scene{rig: r, watcher: r.start(c)}
	s.onServer = r.spawn(kind, b)
	s.shown = s.watcher.await(s.onServer)
	r.Run(2 * time.Second)
	return s
}

func (s scene) follow() *trace { return s.watcher.follow(s.shown) }

// behind returns the seconds by which a glider at full speed is shown late.
func (s scene) behind() float64 { return (s.x(s.onServer) - s.x(s.shown)) / speed }

var gliding = Body{Vel: Vec2{X: speed}}

func TestEveryModeEndsExactlyOnTheServersValue(t *testing.T) {
	for name, mode := range modes {
		for _, stopped := range []Body{{Pos: Vec2{X: 10}}, {Pos: Vec2{X: 10, Y: 1}, Vel: Vec2{X: 2}}} {
			s := newScene(t, bad, gliding, mode...)
			// The second is held against a wall: it stands still, whatever its velocity says.
			s.Until(func() bool {
				s.body.SetValue(s.onServer, Body{stopped.Pos.Sub(stopped.Vel.Scale(1.0 / 60)), stopped.Vel})
				return s.Elapsed() > 8*time.Second
			})
			assert.Equal(t, stopped, s.body.GetValue(s.shown), name)
		}
	}
}

func TestEveryModeWalksForwardUnderJitter(t *testing.T) {
	for name, mode := range shorttest.Named(modes) {
		s := newScene(t, jittery, gliding, mode...)
		path := s.follow()
		s.Run(20 * time.Second)
		least, most := path.stepRange()
		assert.GreaterOrEqual(t, least, 0.0, name)
		if name != "Latest" {
			assert.Less(t, most, 2*stepPerFrame, name)
		}
	}
}

func TestSmoothHalvesTheGapInEachHalfLife(t *testing.T) {
	s := newScene(t, far, Body{}, systems.Smooth(200*ms))
	s.body.Get(s.onServer).Pos.X = 8
	s.Until(func() bool { return s.x(s.shown) > 0 })
	for _, want := range []float64{4, 6, 7} {
		s.Run(200 * ms)
		assert.InDelta(t, want, s.x(s.shown), 0.15)
	}
}

func TestChaseTravelsAtTheEntitysSpeedOrAtLeastTheLeast(t *testing.T) {
	for own, want := range map[float32]float64{6: 6, 0: 3} {
		s := newScene(t, far, Body{}, systems.Chase("Pos", func(*donburi.Entry) float32 { return own }, 3))
		path := s.follow()
		s.body.Get(s.onServer).Pos.X = 1
		s.Run(time.Second)
		assert.InEpsilon(t, want/frameRate, path.maxStep(), 0.001)
		assert.InDelta(t, frameRate/want, path.framesBetween(0, 1), 1)
		assert.Equal(t, 1.0, path.last())
	}
}

func TestExtrapolateRunsOnForABoundedTime(t *testing.T) {
	s := newScene(t, far, gliding, extrapolate)
	assert.InDelta(t, 0.1, s.behind(), 0.02, "it is behind by the latency alone")
	s.watcher.Conn.Outage(3 * time.Second)
	path := s.follow()
	s.Run(2 * time.Second)
	known := float64(systems.Confirmed(s.watcher.Client, s.shown, s.body).Pos.X)
	assert.InDelta(t, known+0.2*speed, slices.Max(*path), 0.01)
	assert.Equal(t, known, path.last())
}

func TestAVelocityMayLieInAnotherComponent(t *testing.T) {
	r := newRig(t)
	velocity := ecs.Component[components.Velocity2D](r.Game)
	kind := r.glider(systems.Extrapolate("Pos", "Velocity2D.Linear", time.Second))
	p := r.start(far)
	e := r.spawn(kind, gliding)
	donburi.Add(e, velocity, &components.Velocity2D{Linear: gliding.Vel})
	shown := p.await(e)
	r.Run(time.Second)
	path := p.follow(shown)
	r.Run(time.Second)
	assert.InEpsilon(t, stepPerFrame, path.maxStep(), 0.05)
}

func TestConstrainKeepsAGuessOutOfTheWall(t *testing.T) {
	const wall = 15
	furthest := func(shown ...ecs.Option) float64 {
		s := newScene(t, far, gliding, shown...)
		path := s.follow()
		s.Until(func() bool { return s.x(s.onServer) > wall-0.1 })
		s.body.SetValue(s.onServer, Body{Pos: Vec2{X: wall}})
		s.watcher.Conn.Outage(200 * ms)
		s.Run(time.Second)
		return slices.Max(*path)
	}
	assert.Greater(t, furthest(extrapolate), wall+0.3)
	assert.EqualValues(t, wall, furthest(extrapolate, systems.Constrain(func(_ *donburi.Entry, known Body, shown *Body) {
		if known.Pos.X <= wall {
			shown.Pos.X = min(shown.Pos.X, wall)
		}
	})))
}

func TestEveryModeJumpsBeyondTheThresholdOrWhenTold(t *testing.T) {
	for name, mode := range modes {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, jittery, Body{}, append(slices.Clone(mode), systems.TeleportBeyond("Pos", 5))...)
			travels := func(to float32, told bool) bool {
				path, from := s.follow(), s.x(s.shown)
				s.body.Get(s.onServer).Pos.X = to
				if told {
					systems.Teleport(s.Server, s.onServer)
				}
				s.Run(3 * time.Second)
				assert.EqualValues(t, to, path.last())
				return path.framesBetween(from, float64(to)) > 0
			}
			assert.Equal(t, name != "Latest", travels(2, false))
			assert.False(t, travels(20, false))
			assert.False(t, travels(22, true))
			assert.Equal(t, name != "Latest", travels(24, false))
		})
	}
}

func TestATeleportIsAJumpOnEveryScreenWhoeverMakesIt(t *testing.T) {
	for _, maker := range []string{"server", "predicting owner", "writing owner", "writing owner's system"} {
		t.Run(maker, func(t *testing.T) {
			r := newRig(t)
			var opts []ecs.Option
			if maker != "server" && maker != "predicting owner" {
				opts = append(opts, ecs.ClientAuthoritative)
			}
			kind := ecs.Kind(r.Game, "blinker", ecs.With(r.body, opts...))
			blink := func(side ecs.Side, e *donburi.Entry) {
				r.body.Get(e).Pos.X = 2
				systems.Teleport(side, e)
			}
			r.onUse(func(t *ecs.Tick, e *donburi.Entry) { blink(t, e) })
			p, other := r.start(jittery, kind), r.join()
			own, seen := p.follow(p.me), other.follow(other.await(p.onServer))
			switch maker {
			case "server":
				blink(r.Server, p.onServer)
			case "writing owner":
				blink(p.Client, p.me)
			default:
				p.use()
			}
			r.Run(time.Second)
			assert.Equal(t, trace{0, 2}, slices.Compact(*own))
			assert.Equal(t, trace{0, 2}, slices.Compact(*seen))
		})
	}
}

func TestWhatWasLatestDoesNotStepBackWhenItIsInterpolated(t *testing.T) {
	r := newRig(t)
	latest, plain := ecs.Kind(r.Game, "latest", ecs.With(r.body, ecs.Latest)), ecs.Kind(r.Game, "plain")
	clock := ecs.Component[Clock](r.Game) // interpolated, so that the entity has samples throughout
	r.each(clock, func(t *ecs.Tick, e *donburi.Entry) { r.body.Get(e).glide(t.Seconds()) })
	p := r.start(jittery)
	e := r.spawn(latest, gliding)
	e.AddComponent(clock)
	path := p.follow(p.await(e))
	r.Run(time.Second)
	e.RemoveComponent(latest)
	e.AddComponent(plain)
	r.Run(time.Second)
	least, _ := path.stepRange()
	assert.GreaterOrEqual(t, least, 0.0)
}

func TestAHandoverWithATeleportIsAJump(t *testing.T) {
	for name, mode := range modes {
		for distance, told := range map[float32]bool{1: true, 20: false} {
			s := newScene(t, jittery, Body{}, append(slices.Clone(mode), systems.TeleportBeyond("Pos", 5))...)
			path := s.follow()
			for _, owner := range []ecs.PeerID{s.watcher.ID(), ecs.Nobody} {
				s.body.Get(s.onServer).Pos.X += distance
				ecs.SetOwner(s.onServer, owner)
				if told {
					systems.Teleport(s.Server, s.onServer)
				}
				s.Run(time.Second)
			}
			places := slices.Compact(*path)
			assert.Equal(t, 3, len(places), "%s, by %v", name, distance)
			assert.EqualValues(t, 2*distance, places.last(), name)
		}
	}
}

package systems_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/components"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/shorttest"
	"github.com/oyako-net/oyako/replication/netsim"
	"github.com/oyako-net/oyako/systems"
)

type Seat struct {
	On     donburi.Entity
	Offset Vec2
}

func placeInSeat(parent Body, s Seat) Body { return Body{parent.Pos.Add(s.Offset), parent.Vel} }

// attachRig is a rig whose players may ride on one another, and on gliders.
type attachRig struct {
	*rig
	seat  *donburi.ComponentType[Seat]
	truck donburi.IComponentType
}

func newAttachRig(t *testing.T, seat []ecs.Option, body ...ecs.Option) *attachRig {
	r := newRig(t, body...)
	return &attachRig{r, ecs.Component[Seat](r.Game, append(seat, systems.Attach("On", r.body, placeInSeat))...), r.glider()}
}

func (c *attachRig) board(rider, parent *donburi.Entry) {
	if !rider.HasComponent(c.seat) {
		rider.AddComponent(c.seat)
	}
	c.seat.SetValue(rider, Seat{parent.Entity(), Vec2{Y: 1}})
}

// seatError records how far from its seat a player is shown a rider.
func (c *attachRig) seatError(p *player, rider, parent *donburi.Entry) *trace {
	rider, parent = p.await(rider), p.await(parent)
	return p.record(func() float64 {
		return float64(c.body.Get(rider).Pos.Sub(c.body.Get(parent).Pos.Add(Vec2{Y: 1})).Len())
	})
}

func (c *attachRig) height(p *player, e *donburi.Entry) *trace {
	e = p.await(e)
	return p.record(func() float64 { return float64(c.body.Get(e).Pos.Y) })
}

func (f trace) peak() (most float64) {
	for _, v := range f {
		most = max(most, math.Abs(v))
	}
	return most
}

func TestARideIsInItsSeatOnEveryScreenAndCausesNoCorrections(t *testing.T) {
	type Pose = components.Transform3D
	type Seat struct {
		In     donburi.Entity
		Offset components.Vec3
	}
	place := func(truck Pose, s Seat) Pose {
		truck.Position = truck.Position.Add(truck.Rotation.Rotate(s.Offset))
		return truck
	}
	for seed := range shorttest.Count(uint64(4)) {
		g := ecs.NewGame("convoy")
		pose, keys := ecs.Component[Pose](g, ecs.Predicted, systems.Nearby("Position", 60, 5)), ecs.Input[Keys](g)
		seat := ecs.Component[Seat](g, systems.Attach("In", pose, place))
		g.AddSystem(func(t *ecs.Tick) {
			for e := range t.Each(pose, keys) {
				p, move := pose.Get(e), keys.Get(e).Move*t.Seconds()
				p.Rotation = components.AxisAngle(components.Vec3{Y: 1}, move/20).Mul(p.Rotation)
				p.Position = p.Position.Add(p.Rotation.Rotate(components.Vec3{Z: 20 * move}))
			}
		})
		conditions := netsim.Conditions{RTT: 150 * ms, Jitter: 20 * ms, Loss: 0.05}
		m := netsim.NewMatch(t, g, &netsim.Options{Conditions: conditions, FrameRate: frameRate, Seed: seed + 1})
		driver, passenger, observer := m.Join(nil), m.Join(nil), m.Join(nil)
		m.Run(time.Second)
		spawn := func(p *netsim.Player, more ...donburi.IComponentType) *donburi.Entry {
			peer, _ := m.Server.Peer(p.ID())
			e := m.Server.Spawn(peer, append(more, pose, keys)...)
			pose.Get(e).Rotation.W = 1
			return e
		}
		truck, riders := spawn(driver), []*donburi.Entry{spawn(driver, seat), spawn(passenger, seat)}
		watcher, _ := m.Server.Peer(observer.ID())
		watcher.Watch(truck.Entity())
		m.Run(2 * time.Second)
		for i, e := range riders {
			seat.SetValue(e, Seat{truck.Entity(), components.Vec3{X: float32(i) - 0.5, Y: 1, Z: 1}})
		}
		for _, p := range m.Players {
			p.Input = func() {
				for e := range ecs.All(p.World(), keys) {
					keys.Get(e).Move = 1 // riders too, which their seats override
				}
			}
		}
		m.Run(2 * time.Second)

		frames, worst, corrections := 0, float32(0), driver.Stats().Corrections+passenger.Stats().Corrections
		for _, p := range m.Players {
			p.Draw = func() {
				for _, e := range riders {
					rider, _ := p.Entry(ecs.ID(e))
					parent, _ := p.Entry(ecs.ID(truck))
					want := place(pose.GetValue(parent), seat.GetValue(e))
					frames++
					worst = max(worst, pose.Get(rider).Position.Sub(want.Position).Len())
				}
			}
		}
		m.Run(20 * time.Second)
		assert.Greater(t, frames, 6*19*frameRate)
		assert.Zero(t, worst, "seed %d", seed+1)
		assert.Equal(t, corrections, driver.Stats().Corrections+passenger.Stats().Corrections, "seed %d", seed+1)

		roadside := m.Server.Spawn(nil, pose)
		pose.SetValue(roadside, pose.GetValue(truck))
		m.Run(time.Second)
		_, seen := passenger.Entry(ecs.ID(roadside))
		assert.True(t, seen, "a rider looks from where it is now")
		assert.Greater(t, pose.Get(riders[1]).Position.Len(), float32(300))
		m.Converge()
	}
}

func TestBoardingAndLeavingFade(t *testing.T) {
	type options = []ecs.Option
	for name, c := range shorttest.Named(map[string]struct {
		seat, body options
		bare       bool // the seat comes and goes as a component
	}{
		"plain":          {},
		"latest seat":    {seat: options{ecs.Latest}},
		"predicted seat": {seat: options{ecs.Predicted}},
		"smoothed":       {body: options{systems.Smooth(60 * ms)}},
		"added seat":     {bare: true},
	}) {
		t.Run(name, func(t *testing.T) {
			r := newAttachRig(t, c.seat, c.body...)
			driver, passenger, observer := r.start(bad), r.join(), r.join()
			if !c.bare {
				passenger.onServer.AddComponent(r.seat)
			}
			passenger.moveOnServer(-3)
			systems.Teleport(r.Server, passenger.onServer) // long ago, so that it must not count
			r.Run(2 * time.Second)
			players, heights := []*player{driver, passenger, observer}, []*trace{}
			for _, p := range players {
				heights = append(heights, r.height(p, passenger.onServer))
			}
			corrections := passenger.Stats().Corrections
			r.board(passenger.onServer, driver.onServer)
			driver.keys().Move = 1
			r.Run(2 * time.Second)
			for _, p := range players {
				assert.Zero(t, r.seatError(p, passenger.onServer, driver.onServer).last())
			}
			r.seat.SetValue(passenger.onServer, Seat{Offset: Vec2{Y: -9}})
			if c.bare {
				passenger.onServer.RemoveComponent(r.seat)
			}
			passenger.moveOnServer(4)
			r.Run(2 * time.Second)
			for i, height := range heights {
				assert.Less(t, height.maxStep(), 0.45, "player %d, of a move of 4", i)
				assert.InDelta(t, 5, height.last(), 1e-6)
			}
			assert.LessOrEqual(t, passenger.Stats().Corrections, corrections+2)
			r.Converge()
		})
	}
}

func TestAPredictedBoardingFadesAndIsNotCorrected(t *testing.T) {
	r := newAttachRig(t, []ecs.Option{ecs.Predicted})
	r.onUse(func(t *ecs.Tick, e *donburi.Entry) {
		for truck := range t.All(r.truck) {
			r.board(e, truck)
		}
	})
	p := r.start(far, r.seat)
	truck := r.spawn(r.truck, Body{Pos: Vec2{Y: 3}, Vel: Vec2{X: speed}})
	p.await(truck)
	height, corrections := r.height(p, p.onServer), p.Stats().Corrections
	p.use()
	p.frames(10)
	assert.Greater(t, height.last(), 1.0, "before the server has heard of it")
	r.Run(2 * time.Second)
	assert.Less(t, height.maxStep(), 0.45)
	assert.Zero(t, r.seatError(p, p.onServer, truck).last())
	assert.Equal(t, corrections, p.Stats().Corrections)
}

func TestATeleportIntoOrOutOfASeatIsAJump(t *testing.T) {
	r := newAttachRig(t, nil)
	p, observer := r.start(far, r.seat), r.join()
	truck := r.spawn(r.truck, Body{Pos: Vec2{Y: 9}})
	heights := []*trace{r.height(p, p.onServer), r.height(observer, p.onServer)}
	r.Run(time.Second)
	r.board(p.onServer, truck)
	systems.Teleport(r.Server, p.onServer)
	r.Run(time.Second)
	r.seat.Get(p.onServer).On = donburi.Null
	p.moveOnServer(-10)
	systems.Teleport(r.Server, p.onServer)
	r.Run(time.Second)
	for _, height := range heights {
		assert.Equal(t, 10.0, height.peak())
		assert.Zero(t, height.framesBetween(0, 10))
		assert.Zero(t, height.last())
	}
}

func TestAPoseOfAnyOwnershipRides(t *testing.T) {
	for name, opts := range map[string][]ecs.Option{
		"interpolated": {ecs.ServerAuthoritative},
		"latest":       {ecs.ServerAuthoritative, ecs.Latest},
		"owner's":      {ecs.ClientAuthoritative},
		"initial only": {ecs.ClientSimulated},
		"simulated":    {ecs.ClientSimulated, systems.Simulate((*Body).glide, 0.1)},
	} {
		t.Run(name, func(t *testing.T) {
			r := newAttachRig(t, nil)
			crate := ecs.Kind(r.Game, "crate", ecs.Has(r.body, r.seat), ecs.With(r.body, opts...))
			driver, owner := r.start(bad), r.join()
			rider := r.Server.Spawn(owner.peer, crate)
			r.board(rider, driver.onServer)
			driver.keys().Move = 1
			r.Run(2 * time.Second)
			traces := []*trace{r.seatError(driver, rider, driver.onServer), r.seatError(owner, rider, driver.onServer)}
			r.Run(2 * time.Second)
			assert.Zero(t, traces[0].peak()+traces[1].peak())
			assert.Equal(t, placeInSeat(r.body.GetValue(driver.onServer), r.seat.GetValue(rider)), r.body.GetValue(rider))
			r.seat.Get(rider).On = donburi.Null
			r.Run(time.Second)
			r.Converge()
		})
	}
}

func TestChainsRideAndCirclesDoNot(t *testing.T) {
	r := newAttachRig(t, nil)
	driver, last := r.start(bad), r.join(r.seat)
	// Each is made before its parent.
	trailer, hitch := r.Server.Spawn(nil, r.body, r.seat), r.Server.Spawn(nil, r.body, r.seat)
	r.board(last.onServer, trailer)
	r.board(trailer, hitch)
	r.board(hitch, driver.onServer)
	driver.keys().Move = 1
	r.Run(2 * time.Second)
	traces := []*trace{r.seatError(driver, last.onServer, trailer), r.seatError(driver, trailer, hitch), r.seatError(last, last.onServer, trailer)}
	r.Run(time.Second)
	assert.Zero(t, traces[0].peak()+traces[1].peak()+traces[2].peak())
	assert.Equal(t, r.body.Get(driver.onServer).Pos.Add(Vec2{Y: 3}), r.body.Get(last.onServer).Pos)

	r.board(hitch, last.onServer)
	was := r.body.GetValue(trailer)
	r.Run(time.Second)
	assert.Equal(t, was, r.body.GetValue(trailer))
	last.moveOnServer(2)
	r.Run(2 * time.Second)
	assert.Equal(t, r.body.GetValue(last.onServer), r.body.GetValue(last.me), "it is corrected again")
	r.Converge()
}

func TestARiderIsFreeWhenItsParentHasGone(t *testing.T) {
	r := newAttachRig(t, nil)
	p := r.start(bad, r.seat)
	truck := r.spawn(r.truck, Body{Vel: Vec2{X: speed}})
	r.board(p.onServer, truck)
	r.Run(2 * time.Second)
	path := p.follow(p.me)
	truck.Remove()
	r.Run(2 * time.Second)
	assert.Less(t, path.maxStep(), 3*stepPerFrame)
	assert.Equal(t, r.x(p.onServer), path.last())
	r.Converge()
}

func TestSystemsSeeARiderInItsSeatAndKeepItsLocalFields(t *testing.T) {
	type Place struct {
		At    Vec2
		Frame int
		Mesh  string `net:"-"`
	}
	r := newRig(t)
	place := ecs.Component[Place](r.Game, ecs.Predicted)
	seat := ecs.Component[Seat](r.Game, systems.Attach("On", place, func(p Place, _ Seat) Place { return p }))
	checked, replayed := 0, 0
	r.AddSystem(func(tick *ecs.Tick) {
		for e := range tick.All(seat) {
			if parent, ok := tick.Entry(seat.Get(e).On); ok && !tick.IsServer() {
				want := place.GetValue(parent)
				want.Mesh = ""
				require.Equal(t, want, place.GetValue(e))
				checked++
				if tick.IsReplay() {
					replayed++
				}
			}
		}
		for e := range tick.Each(place, r.keys) {
			p := place.Get(e)
			*p = Place{p.At.Add(Vec2{X: 1}), p.Frame + 1, "truck"}
		}
	})
	p := r.start(bad, place)
	seat.Get(r.Server.Spawn(nil, place, seat)).On = p.onServer.Entity()
	r.Run(time.Second)
	p.moveOnServer(1)
	r.Run(time.Second)
	assert.Greater(t, checked, 100)
	assert.Positive(t, replayed)
}

func TestARiderIsSeenWhereItWasShown(t *testing.T) {
	r := newAttachRig(t, nil, systems.LagCompensated(time.Second))
	var rider *donburi.Entry
	seen := map[ecs.PeerID]float64{}
	r.onUse(func(tick *ecs.Tick, e *donburi.Entry) {
		if tick.IsServer() {
			b, _ := systems.Seen(tick, e, rider, r.body)
			seen[ecs.Owner(e)] = float64(b.Pos.X)
		}
	})
	driver, passenger, observer := r.start(far), r.join(r.seat), r.join()
	rider = passenger.onServer
	r.board(rider, driver.onServer)
	driver.keys().Move = 1
	r.Run(2 * time.Second)
	for i, p := range []*player{driver, passenger, observer} {
		shown := r.x(p.await(rider))
		p.use()
		r.Run(time.Second)
		// What a player predicts is shown up to two ticks before the one that takes its input.
		assert.InDelta(t, shown, seen[p.ID()], []float64{2.0 * speed / 60, 0.01, 0.01}[i], "player %d", i)
	}
}

func TestAMistakenAttachIsNamed(t *testing.T) {
	type Cab struct {
		In, Spare donburi.Entity
		Local     donburi.Entity `net:"-"`
		Index     int
	}
	type Secret struct {
		Fuel int `net:"owner"`
	}
	type Load struct{ Items []int }
	type options = []ecs.Option
	still := func(b Body, _ Cab) Body { return b }
	attach := func(g *ecs.Game, field string) ecs.Option {
		return systems.Attach(field, ecs.Component[Body](g), still)
	}
	for want, opts := range map[string]func(*ecs.Game) options{
		"there is no field Inn":          func(g *ecs.Game) options { return options{attach(g, "Inn")} },
		"it must be a donburi.Entity":    func(g *ecs.Game) options { return options{attach(g, "Index")} },
		`"Local" does not travel`:        func(g *ecs.Game) options { return options{attach(g, "Local")} },
		"every client needs Cab":         func(g *ecs.Game) options { return options{attach(g, "In"), ecs.OwnerOnly} },
		`"Spare" and "In" both name`:     func(g *ecs.Game) options { return options{systems.Parent("Spare"), attach(g, "In")} },
		"its pose is nil":                func(*ecs.Game) options { return options{systems.Attach("In", nil, still)} },
		"is not a component of this":     func(*ecs.Game) options { return options{attach(ecs.NewGame("other"), "In")} },
		"Body is an input or a resource": func(g *ecs.Game) options { return options{systems.Attach("In", ecs.Input[Body](g), still)} },
		"its function is nil": func(g *ecs.Game) options {
			return options{systems.Attach[Body, Cab]("In", ecs.Component[Body](g), nil)}
		},
		"must take a systems_test.Cab": func(g *ecs.Game) options { return options{systems.Attach("In", ecs.Component[Body](g), placeInSeat)} },
		"Secret.Fuel is not sent to everyone": func(g *ecs.Game) options {
			return options{systems.Attach("In", ecs.Component[Secret](g), func(s Secret, _ Cab) Secret { return s })}
		},
		"Load.Items is a slice": func(g *ecs.Game) options {
			return options{systems.Attach("In", ecs.Component[Load](g), func(l Load, _ Cab) Load { return l })}
		},
	} {
		g := ecs.NewGame("mistaken")
		ecs.Component[Cab](g, opts(g)...)
		assert.ErrorIs(t, g.Check(), ecs.ErrDeclaration, want)
		assert.Contains(t, fmt.Sprint(g.Check()), "Cab: systems.Attach: ")
		assert.ErrorContains(t, g.Check(), want)
	}

	g := ecs.NewGame("mistaken")
	cab := ecs.Component[Cab](g)
	ecs.Kind(g, "rider", ecs.With(cab, systems.Attach("In", cab, func(c, _ Cab) Cab { return c })))
	assert.ErrorContains(t, g.Check(), "Cab cannot be both seat and pose")
}

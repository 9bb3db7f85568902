package systems_test

import (
	"runtime"
	"runtime/debug"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/systems"
)

func TestAClientsUpdateAllocatesNothingEvenInAReplay(t *testing.T) {
	if build, ok := debug.ReadBuildInfo(); ok && slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("with the race detector the compiler does not inline these systems' loops over Each, which then allocate")
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	r := newRig(t, systems.LagCompensated(time.Second), systems.Tolerance(0.01))
	var kinds []donburi.IComponentType
	for name, mode := range modes {
		c := ecs.Component[Body](r.Game, append([]ecs.Option{ecs.Name(name)}, mode...)...)
		r.each(c, func(t *ecs.Tick, e *donburi.Entry) { c.Get(e).Pos.X += t.Seconds() })
		kinds = append(kinds, c)
	}
	ball := ecs.Component[Body](r.Game, ecs.Name("ball"), ecs.ClientSimulated, ecs.Predicted, systems.Simulate(fly, 0.1))
	seat := ecs.Component[Seat](r.Game, systems.Attach("On", r.body, placeInSeat))
	r.onUse(func(t *ecs.Tick, e *donburi.Entry) {
		systems.Once(t, e, "bang")
		systems.Rand(t, e)
		systems.Raycast(t, e, r.body, 1, func(*donburi.Entry, Body) (float32, bool) { return 0, false })
	})
	p, other := r.start(far), r.join()
	for _, c := range append(kinds, ball) {
		r.Server.Spawn(nil, c)
	}
	for _, owner := range []*player{p, other} {
		seat.Get(r.Server.Spawn(owner.peer, r.body, seat)).On = other.onServer.Entity()
	}
	other.keys().Move = 1

	var before, after runtime.MemStats
	var frames, allocating int
	p.Input = func() {
		*p.keys() = (Keys{Move: 1, Use: p.Tick()%10 == 0, Turn: 0.1})
		if p.Tick()%30 == 0 {
			p.moveOnServer(1)
		}
		runtime.ReadMemStats(&before)
	}
	r.Run(10 * time.Second)
	p.Draw = func() {
		runtime.ReadMemStats(&after)
		frames++
		if after.Mallocs > before.Mallocs {
			allocating++
		}
	}
	corrections := p.Stats().Corrections
	r.Run(4 * time.Second)
	assert.Greater(t, p.Stats().Corrections, corrections+5)
	assert.LessOrEqual(t, allocating, 2, "of %d frames; only those in which new code tables come may", frames)
}

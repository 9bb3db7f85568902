package feel

import (
	"time"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/components"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/systems"
)

// mode is how one way of showing fares on a body that runs to and fro, and jumps.
type mode struct {
	Name string `json:"name"`
	// Error is the mean distance from where the server has the body at that instant.
	Error float64 `json:"error"`
	// The furthest that it is shown beyond its turning points, above the top of its jump, and below the floor.
	Reversal float32 `json:"reversal_overshoot"`
	Apex     float32 `json:"jump_overshoot"`
	Floor    float32 `json:"floor_overshoot"`
}

func (t trial) modes() []mode {
	ahead, chase := systems.Extrapolate("Pos", "Vel", time.Second/5), systems.Chase("Pos", nil, 1)
	floor := systems.Constrain(func(_ *donburi.Entry, _ Body, b *Body) { b.Pos.Z = max(b.Pos.Z, 0) })
	return []mode{
		t.watch("Latest", ecs.Latest),
		t.watch("Interpolated"),
		t.watch("Hermite", systems.Hermite("Pos", "Vel")),
		t.watch("Smooth", systems.Smooth(50*time.Millisecond)),
		t.watch("Chase", chase),
		t.watch("Extrapolate", ahead),
		t.watch("Extrapolate, Constrain", ahead, floor),
		t.watch("Extrapolate, Chase", ahead, chase),
	}
}

func (t trial) watch(name string, shown ...ecs.Option) mode {
	const turnTicks, jumpTicks = 91, 127 // odd, so that both fall on and between snapshots
	var truth, seen extent
	g := newGame()
	body := ecs.Component[Body](g, shown...)
	g.AddServerSystem(func(t *ecs.Tick) {
		for e := range t.Each(body) {
			way := float32(1 - t.Number()/turnTicks%2*2)
			body.Get(e).step(Keys{Move: components.Vec2{X: way}, Jump: t.Number()%jumpTicks == 0}, t.Seconds())
			truth.add(body.Get(e).Pos)
		}
	})
	m := t.match(g, network)
	original, p := m.Server.Spawn(nil, body), m.Join(nil)
	m.Run(warmUp)

	e, _ := p.Entry(ecs.ID(original))
	sum, frames := 0.0, 0.0
	p.Draw = func() {
		b, at := body.Get(original), body.Get(e).Pos
		seen.add(at)
		sum, frames = sum+float64(b.Pos.Add(b.Vel.Scale(float32(sinceTick(m)))).Sub(at).Len()), frames+1
	}
	m.Run(t.length / 5)
	return mode{name, sum / frames, max(seen.right-truth.right, truth.left-seen.left, 0), max(seen.top-truth.top, 0), max(truth.bottom-seen.bottom, 0)}
}

// extent is how far something has gone from the origin each way.
type extent struct{ left, right, bottom, top float32 }

func (e *extent) add(p components.Vec3) {
	*e = extent{min(e.left, p.X), max(e.right, p.X), min(e.bottom, p.Z), max(e.top, p.Z)}
}

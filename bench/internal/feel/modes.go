package feel

import (
	"time"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/components"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/systems"
)

// modeResult is the error of one display mode, on a body that runs back and forth and jumps.
type modeResult struct {
	Name string `json:"name"`
	// Error is the mean distance from where the server has the body at that instant.
	Error float64 `json:"error"`
	// The furthest that it is shown beyond its turning points, above the top of its jump, and below the floor.
	Reversal float32 `json:"reversal_overshoot"`
	Apex     float32 `json:"jump_overshoot"`
	Floor    float32 `json:"floor_overshoot"`
}

func (t trial) modes() []modeResult {
	ahead, chase := systems.Extrapolate("Pos", "Vel", time.Second/5), systems.Chase("Pos", nil, 1)
	floor := systems.Constrain(func(_ *donburi.Entry, _ Body, b *Body) { b.Pos.Z = max(b.Pos.Z, 0) })
	return []modeResult{
		t.measureMode("Latest", ecs.Latest),
		t.measureMode("Interpolated"),
		t.measureMode("Hermite", systems.Hermite("Pos", "Vel")),
		t.measureMode("Smooth", systems.Smooth(50*time.Millisecond)),
		t.measureMode("Chase", chase),
		t.measureMode("Extrapolate", ahead),
		t.measureMode("Extrapolate, Constrain", ahead, floor),
		t.measureMode("Extrapolate, Chase", ahead, chase),
	}
}

// measureMode compares what a client shows in one display mode with the server's body.
func (t trial) measureMode(name string, shown ...ecs.Option) modeResult {
	const turnTicks, jumpTicks = 91, 127 // odd, so that both fall on and between snapshots
	var truth, seen extent
	g := newGame()
	body := ecs.Component[Body](g, shown...)
	g.AddServerSystem(func(t *ecs.Tick) {
		for e := range t.Each(body) {
			direction := float32(1 - t.Number()/turnTicks%2*2)
			body.Get(e).step(Keys{Move: components.Vec2{X: direction}, Jump: t.Number()%jumpTicks == 0}, t.Seconds())
			truth.add(body.Get(e).Pos)
		}
	})
	m := t.match(g, network)
	original := m.Server.Spawn(nil, body)
	p := m.Join(nil)
	m.Run(warmUp)

	e, _ := p.Entry(ecs.ID(original))
	sum, frames := 0.0, 0.0
	p.Draw = func() {
		b, at := body.Get(original), body.Get(e).Pos
		seen.add(at)
		serverPos := b.Pos.Add(b.Vel.Scale(float32(sinceTick(m))))
		sum += float64(serverPos.Sub(at).Len())
		frames++
	}
	m.Run(t.length / 5)
	return modeResult{
		Name:     name,
		Error:    sum / frames,
		Reversal: max(seen.right-truth.right, truth.left-seen.left, 0),
		Apex:     max(seen.top-truth.top, 0),
		Floor:    max(truth.bottom-seen.bottom, 0),
	}
}

// extent is how far something has gone from the origin each way.
type extent struct{ left, right, bottom, top float32 }

func (e *extent) add(p components.Vec3) {
	*e = extent{min(e.left, p.X), max(e.right, p.X), min(e.bottom, p.Z), max(e.top, p.Z)}
}

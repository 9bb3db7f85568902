package systems_test

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/components"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication/netsim"
	"github.com/oyako-net/oyako/systems"
)

func TestASmoothedRotationSpinsWithoutALeap(t *testing.T) {
	const perFrame = 3 * math.Pi / 180
	g := ecs.NewGame("top")
	pose := ecs.Component[components.Transform3D](g, systems.Smooth(50*ms))
	g.AddServerSystem(func(t *ecs.Tick) {
		for e := range t.Each(pose) {
			pose.Get(e).Rotation = components.AxisAngle(spinAxis, perFrame*float32(t.Number()))
		}
	})
	m := netsim.NewMatch(t, g, &netsim.Options{Conditions: netsim.Conditions{RTT: 100 * ms}})
	top, p := m.Server.Spawn(nil, pose), m.Join(nil)
	m.Run(2 * time.Second)
	shown, _ := p.Replica(top)
	last, angles := pose.Get(shown).Rotation, trace{0}
	p.Draw = func() {
		angles = append(angles, angles.last()+turned(last, pose.Get(shown).Rotation))
		last = pose.Get(shown).Rotation
	}
	m.Run(10 * time.Second)
	least, most := angles.stepRange()
	assert.Greater(t, least, perFrame/2)
	assert.Less(t, most, 1.5*perFrame)
}

func TestTheGamesOwnBlendAppliesToWhatIsPredictedOrSmoothed(t *testing.T) {
	type Color struct{ Hue float64 } // wraps from 1 to 0
	const perSecond = 1.3
	wrap := func(hue float64) float64 { return hue - math.Floor(hue) }
	blend := systems.Blend("Hue", func(from, to float64, f float32) float64 {
		return wrap(from + math.Remainder(to-from, 1)*float64(f))
	})
	for name, mode := range map[string]ecs.Option{"interpolated": ecs.ServerAuthoritative, "predicted": ecs.Predicted, "smoothed": systems.Smooth(50 * ms)} {
		r := newRig(t)
		color := ecs.Component[Color](r.Game, blend, mode)
		r.each(color, func(t *ecs.Tick, e *donburi.Entry) {
			color.Get(e).Hue = wrap(color.Get(e).Hue + perSecond*float64(t.Seconds()))
		})
		p := r.start(far, color)
		unwrapped := 0.0
		hues := p.record(func() float64 {
			unwrapped += math.Remainder(color.Get(p.me).Hue-unwrapped, 1)
			return unwrapped
		})
		r.Run(5 * time.Second)
		least, most := hues.stepRange()
		assert.Greater(t, least, 0.5*perSecond/frameRate, name)
		assert.Less(t, most, 1.5*perSecond/frameRate, name)
	}
}

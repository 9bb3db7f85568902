package systems_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/netsim"
	"github.com/oyako-net/oyako/systems"
)

// Odometer counts the server's ticks, in a field that is blended and in one that is not.
type Odometer struct {
	Distance float64 `net:"step=1/64"`
	Tick     int32
}

// The render tick steps back when interpolation is switched on again.
func TestSwitchingInterpolationBackOnShowsNoOlderValue(t *testing.T) {
	g := ecs.NewGame("odometer")
	odometer := ecs.Component[Odometer](g)
	g.AddServerSystem(func(tick *ecs.Tick) {
		for e := range tick.Each(odometer) {
			odometer.SetValue(e, Odometer{float64(tick.Number()), int32(tick.Number())})
		}
	})
	m := netsim.NewMatch(t, g, &netsim.Options{Conditions: netsim.Conditions{RTT: 100 * ms, Jitter: 30 * ms}, Seed: 1, FrameRate: 144})
	e, p := m.Server.Spawn(nil, odometer), m.Join(nil)
	m.Run(2 * time.Second)
	shown, _ := p.Replica(e)
	last := odometer.GetValue(shown)
	p.Draw = func() {
		now := odometer.GetValue(shown)
		require.GreaterOrEqual(t, now.Tick, last.Tick)
		require.GreaterOrEqual(t, now.Distance, last.Distance-1e-3)
		last = now
	}
	for range 10 {
		p.SetDisabled(replication.Interpolation)
		m.Run(310 * ms)
		p.SetDisabled(0)
		m.Run(310 * ms)
	}
}

// A row may come after the render tick has passed it, and after the entity has set out for a later one.
func TestARowThatIsTooLateToBeShownLeavesBulkInterpolationAsItWas(t *testing.T) {
	g := ecs.NewGame("odometer", ecs.TickRate(240), ecs.SendRate(240))
	odometer := ecs.Component[Odometer](g)
	hooked := ecs.Kind(g, "hooked", ecs.With(odometer, systems.OnApply(func(*donburi.Entry) {}))) // never shown in bulk
	g.AddServerSystem(func(tick *ecs.Tick) {
		for e := range tick.Each(odometer) {
			odometer.SetValue(e, Odometer{float64(tick.Number()), int32(tick.Number())})
		}
	})
	conditions := netsim.Conditions{RTT: 100 * ms, Jitter: 20 * ms, Loss: 0.1, Reorder: 0.1}
	m := netsim.NewMatch(t, g, &netsim.Options{Conditions: conditions, Seed: 3, FrameRate: 144})
	inBulk, alone, p := m.Server.Spawn(nil, odometer), m.Server.Spawn(nil, hooked), m.Join(nil)
	p.Draw = func() {
		got, gotOK := p.Replica(inBulk)
		want, wantOK := p.Replica(alone)
		if gotOK && wantOK {
			require.InDelta(t, odometer.Get(want).Distance, odometer.Get(got).Distance, 1e-2, "at tick %.2f", p.ShownTick())
		}
	}
	m.Run(30 * time.Second)
}

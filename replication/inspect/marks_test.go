package inspect

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/netsim"
	"github.com/oyako-net/oyako/systems"
)

func TestAForgottenMarkIsReported(t *testing.T) {
	g := ecs.NewGame("marks")
	life, shot, gait := ecs.Component[Life](g), ecs.Tag(g, "Shot"), ecs.Component[Gait](g, ecs.ClientSimulated)
	statue := ecs.Kind(g, "statue", ecs.Has(life, gait), ecs.Dormant())
	type testCase struct {
		change func(e, foe *donburi.Entry)
		want   string // empty if the change needs no mark
	}
	for name, c := range map[string]testCase{
		"a write":            {func(e, _ *donburi.Entry) { life.Get(e).Points = 3 }, "Life.Points of entity %d went from 0 to 3"},
		"an addition":        {func(e, _ *donburi.Entry) { e.AddComponent(shot) }, "Shot of entity %d went from absent to present"},
		"a removal":          {func(e, _ *donburi.Entry) { e.RemoveComponent(gait) }, "Gait of entity %d went from present to absent"},
		"Global":             {func(e, _ *donburi.Entry) { e.AddComponent(systems.Global) }, "systems.Global of entity %d went from absent to present"},
		"a simulated write":  {func(e, _ *donburi.Entry) { gait.Get(e).Frame++ }, ""},
		"a despawn":          {func(e, _ *donburi.Entry) { e.Remove() }, ""},
		"a dead reference":   {func(_, foe *donburi.Entry) { foe.Remove() }, ""},
		"a write to another": {func(_, foe *donburi.Entry) { life.Get(foe).Points = 3 }, ""},
	} {
		for _, marked := range []bool{false, true} {
			t.Run(fmt.Sprint(name, ", marked ", marked), func(t *testing.T) {
				m := netsim.NewMatch(t, g, nil)
				in := Server(m.Server, &Options{CheckSystems: true})
				e, foe := m.Server.Spawn(nil, statue), m.Server.Spawn(nil, life)
				life.Get(e).Foe = foe.Entity()
				m.Run(time.Second)
				c.change(e, foe)
				if marked {
					ecs.MarkChanged(e)
				}
				m.Run(time.Second)

				offences := in.Report().Offences
				if marked || c.want == "" {
					assert.Empty(t, offences)
					return
				}
				require.Len(t, offences, 1)
				assert.Equal(t, Marked, offences[0].Rule)
				assert.Contains(t, offences[0].String(), fmt.Sprintf(c.want, ecs.ID(e))+"; call ecs.MarkChanged when you change it (count 1)")
			})
		}
	}
}

func TestAForgottenMarkNamesTheSystemThatMadeTheChange(t *testing.T) {
	g := ecs.NewGame("marks")
	life := ecs.Component[Life](g)
	statue := ecs.Kind(g, "statue", ecs.Has(life), ecs.Dormant())
	var forgotten, markedLater, outside *donburi.Entry
	const writeTick = 61 // no snapshot follows it at once
	g.AddServerSystem(func(*ecs.Tick) {})
	g.AddServerSystem(func(t *ecs.Tick) {
		if t.Number() == writeTick {
			life.Get(markedLater).Points++
		}
	})
	erode := func(t *ecs.Tick) {
		if t.Number() == writeTick {
			life.Get(forgotten).Points++
		}
	}
	g.AddServerSystem(erode)
	g.AddServerSystem(func(*ecs.Tick) { ecs.MarkChanged(markedLater) })
	m := netsim.NewMatch(t, g, nil)
	in := Server(m.Server, &Options{CheckSystems: true})
	forgotten, markedLater, outside = m.Server.Spawn(nil, statue), m.Server.Spawn(nil, statue), m.Server.Spawn(nil, statue)
	m.Run(2 * time.Second)
	life.Get(outside).Points++
	m.Run(time.Second)

	offences := in.Report().Offences
	require.Len(t, offences, 2)
	name, source := describeSystem(plan.System{Func: erode})
	assert.Equal(t, ecs.ID(forgotten), offences[0].Entity)
	assert.Contains(t, offences[0].String(), name+" ("+source+") changes a dormant entity without a mark")
	assert.Equal(t, ecs.ID(outside), offences[1].Entity)
	assert.Contains(t, offences[1].String(), "code outside the systems changes a dormant entity without a mark")
}

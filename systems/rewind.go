package systems

import (
	"fmt"
	"time"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/internal/systems/attach"
)

// LagCompensated keeps a component's past for [Seen] and [Raycast], which look back
// no further than window, at most 1 s. A player needs its round trip and about 200 ms.
func LagCompensated(window time.Duration) ecs.Option {
	return newOption("LagCompensated", func(_ *plan.Plan, p *plan.ComponentSpec) error {
		if p.RewindWindow = window; window > plan.MaxRewind {
			return fmt.Errorf("its window is %v; %v is the most", window, plan.MaxRewind)
		}
		return positive("window", window)
	})
}

// Seen returns a component of e as the viewer's player had it on screen when it gave
// this tick's input. The answer is the same on the server and on that player's client.
// It reports false if e had not appeared there yet, or has been removed.
//
// It is the present value for what is not [LagCompensated], for the viewer's own
// entities, and for a viewer that has no input or no owner. But a pose that
// follows a lag-compensated parent by [Attach] is derived from how that was seen, even the viewer's own.
func Seen[T any](t *ecs.Tick, viewer, e *donburi.Entry, c *donburi.ComponentType[T]) (T, bool) {
	if !e.Valid() {
		return *new(T), false
	}
	inst, who := plan.InstanceOf(t), plan.LiveMeta(viewer)
	component := inst.Lookup(c).Component
	if who == nil || component == nil || who.Owner == 0 {
		return c.GetValue(e), true
	}
	value := inst.Scratch.Of(component)
	*schema.As[T](value) = c.GetValue(e)
	ok := attach.Recall(inst, who, e, component, value)
	return *schema.As[T](value), ok
}

// Confirmed returns a component with the newest value that the server has sent, neither
// predicted nor smoothed. For what this side writes itself, it is the present value.
func Confirmed[T any](side ecs.Side, e *donburi.Entry, c *donburi.ComponentType[T]) T {
	inst := plan.InstanceOf(side)
	m, component := plan.MetaOf(e), inst.Lookup(c).Component
	if m == nil || component == nil {
		return c.GetValue(e)
	}
	value := inst.Scratch.Of(component)
	*schema.As[T](value) = c.GetValue(e)
	inst.Driver.Confirmed(m, m.Kind.Specs[component.Index], value)
	return *schema.As[T](value)
}

// Raycast returns the nearest entity with a component that a shot hits, as [Seen] by
// the shooter, and how far away that is; or nil and reach. Cast says where the shot meets one entity, if it does:
//
//	target, distance := systems.Raycast(t, me, body, 40, func(_ *donburi.Entry, b Body) (float32, bool) {
//		return components.Circle{Center: b.Pos, Radius: 0.5}.Cast(ray)
//	})
func Raycast[T any](t *ecs.Tick, shooter *donburi.Entry, c *donburi.ComponentType[T], reach float32,
	cast func(e *donburi.Entry, seen T) (distance float32, hit bool),
) (target *donburi.Entry, distance float32) {
	distance = reach
	for e := range t.All(c) {
		if seen, ok := Seen(t, shooter, e, c); ok && e != shooter {
			if d, hit := cast(e, seen); hit && d < distance {
				target, distance = e, d
			}
		}
	}
	return target, distance
}

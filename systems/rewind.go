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

// LagCompensated keeps a component's past values for [Seen] and [Raycast]. They look back no further than window,
// which is at most 1 s. To cover a player fully, the window must be that player's round trip plus about 200 ms.
func LagCompensated(window time.Duration) ecs.Option {
	return newOption("LagCompensated", func(_ *plan.Plan, spec *plan.ComponentSpec) error {
		spec.RewindWindow = window
		if window > plan.MaxRewind {
			return fmt.Errorf("its window is %v; %v is the most", window, plan.MaxRewind)
		}
		return checkPositive("window", window)
	})
}

// Seen returns a component of e as the viewer's player had it on screen when it gave this tick's input.
// The answer is the same on the server and on that player's client.
// It reports false if e had not yet appeared on that screen, or is nil or has been removed.
//
// That includes the player's own predicted entities, which a frame shows up to a tick before the one that its input
// goes to. Only their floats are taken back.
//
// It returns the present value if the component is not [LagCompensated], or if the viewer has no input or no owner.
// A pose that follows a lag-compensated parent by [Attach] is derived from where the parent was seen.
func Seen[T any](t *ecs.Tick, viewer, e *donburi.Entry, c *donburi.ComponentType[T]) (T, bool) {
	if e == nil || !e.Valid() {
		return *new(T), false
	}
	inst, viewerMeta := plan.InstanceOf(t), plan.LiveMeta(viewer)
	component := inst.Lookup(c).Component
	if viewerMeta == nil || component == nil || viewerMeta.Owner == 0 {
		return c.GetValue(e), true
	}
	value := inst.Scratch.Of(component)
	*schema.As[T](value) = c.GetValue(e)
	ok := attach.Recall(inst, viewerMeta, e, component, value)
	return *schema.As[T](value), ok
}

// Confirmed returns the newest value of a component that the server has sent, neither predicted nor smoothed.
// For a component that this side writes itself, it returns the present value. It panics if e is nil or has been removed.
func Confirmed[T any](side ecs.Side, e *donburi.Entry, c *donburi.ComponentType[T]) T {
	plan.MustBeEntry("Confirmed", e)
	if !e.Valid() {
		panic("Confirmed was given an entity that has been removed; keep the donburi.Entity, and look it up with ecs.Entry")
	}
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

// Raycast returns the nearest entity with component c that a shot hits, and its distance. Entities are where the shooter
// saw them, as in [Seen]. If the shot hits nothing within reach, it returns nil and reach.
//
// Cast tests the shot against one entity, and returns the distance at which it hits:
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

package systems

import (
	"cmp"
	"errors"
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// Tolerance sets how far each predicted float may be off before it is corrected.
// The default is one step of its tag, or a part in 65,536 where it has none.
func Tolerance(within float64) ecs.Option {
	return newOption("Tolerance", func(_ *plan.Plan, p *plan.ComponentSpec) error {
		p.Tolerance = within
		return positive("tolerance", within)
	})
}

// OnApply sets a hook for whenever the framework has written the component's
// simulation value: from a snapshot, from its owner, or in a rewind. With it an
// outside physics engine can follow. It must not add or remove entities or components.
func OnApply(follow func(*donburi.Entry)) ecs.Option {
	return newOption("OnApply", func(_ *plan.Plan, p *plan.ComponentSpec) error {
		if p.OnApply = follow; follow == nil {
			return errNilFunction
		}
		return nil
	})
}

// Simulate gives a ClientSimulated component a step function, which must be pure.
// Every side runs it before each tick's systems. The server sends the value only when
// a float departs by more than tolerance from what clients compute, when any other
// field differs, and every three seconds.
//
// Clients show the component in the past, with all that is interpolated. With
// [ecs.Predicted] they run it in their own present, and through the shared systems.
func Simulate[T any](step func(value *T, seconds float32), tolerance float64) ecs.Option {
	return newOption("Simulate", func(_ *plan.Plan, p *plan.ComponentSpec) error {
		if p.Authority != plan.Simulated {
			return errors.New("it needs ClientSimulated")
		}
		p.Simulate, p.Tolerance = func(value *schema.Value, seconds float32) { step(schema.As[T](value), seconds) }, tolerance
		return cmp.Or(takes[T](step, p.Type.Typ()), positive("tolerance", tolerance))
	})
}

// Interactive lets a client predict a ServerAuthoritative component of an entity
// that it does not own, from when its player touches that with [Interact] until the
// server has caught up. The component travels without loss, to everyone.
func Interactive() ecs.Option {
	return newOption("Interactive", func(_ *plan.Plan, p *plan.ComponentSpec) error {
		if p.Authority != plan.Server || p.Resource {
			return errors.New("it needs a ServerAuthoritative component")
		}
		p.Interactive = true
		return nil
	})
}

// Interact reports whether a shared system may go on to change an object on a
// player's behalf. It may if the player has an input; on a client it must also be
// that client's, and the object's [Interactive] components are predicted from then on.
func Interact(t *ecs.Tick, player, object *donburi.Entry) bool {
	inst, who, what := plan.InstanceOf(t), plan.LiveMeta(player), plan.LiveMeta(object)
	if who == nil || what == nil || !inst.IsServer && !who.Mine() || !hasInput(who, player) {
		return false
	}
	inst.Driver.Interact(what)
	return inst.IsServer || what.Interacting
}

func hasInput(m *plan.Meta, e *donburi.Entry) bool {
	return slices.ContainsFunc(e.Archetype().ComponentTypes(), func(c donburi.IComponentType) bool {
		component := m.Instance.Lookup(c).Component
		return component != nil && m.Kind.Specs[component.Index].Authority == plan.Input
	})
}

// SpawnPredicted creates an entity that belongs to the spawner's owner, such as a projectile.
// In a shared system that owner has it at once, keeps the same donburi entity through
// replays, and later merges it with the server's, or removes it if the server made none.
func SpawnPredicted(t *ecs.Tick, spawner *donburi.Entry, components ...donburi.IComponentType) *donburi.Entry {
	inst, owner, key := plan.InstanceOf(t), uint32(ecs.Owner(spawner)), uint32(0)
	if owner != 0 && inst.InSharedSystem && plan.MetaOf(spawner) != nil {
		key = plan.PredictedSpawnKey(callSeed(inst, &inst.Replay.SpawnCalls, spawner))
	}
	return inst.Driver.Spawn(components, owner, key)
}

package ecs

import (
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// Kind declares a named sort of entity. The result is a tag that every side's
// copy of such an entity carries: spawn with it, and query by it. An entity has
// at most one kind, for life.
//
// In a server's world, donburi's Create gives the entity the kind's components too. In a world
// that has no server yet it cannot, and they come with the server; [Create] gives them at once.
func Kind(g *Game, name string, opts ...KindOption) *donburi.ComponentType[donburi.Tag] {
	g.mustBeOpen("kind " + name)
	tag := newTag(name)
	k := &kind{Kind: plan.Kind{Name: name, Tag: tag}}
	for _, opt := range given(g, "kind "+name, opts) {
		opt.applyToKind(k)
	}
	g.kinds = append(g.kinds, k)
	return tag
}

// Create makes an entity from a [Kind], components, or both, in a world that is to be a server's, such
// as a level that is being loaded. The server replicates it like any other. It belongs to the world's goroutine.
func Create(g *Game, w donburi.World, components ...donburi.IComponentType) *donburi.Entry {
	k := new(plan.Kind)
	if i := slices.IndexFunc(g.kinds, func(k *kind) bool { return slices.Contains(components, k.Tag) }); i >= 0 {
		k = &g.kinds[i].Kind
	}
	outfit := slices.DeleteFunc(k.ComponentsFor(plan.ServerRole, components), func(c donburi.IComponentType) bool { return c == plan.MetaType })
	return w.Entry(w.Create(outfit...))
}

type kind struct {
	plan.Kind
	overrides []override
}

type override struct {
	component donburi.IComponentType
	opts      []Option
}

// KindOption is a setting of a [Kind].
type KindOption interface{ applyToKind(*kind) }

type kindOption func(*kind)

func (f kindOption) applyToKind(k *kind) { f(k) }

// Has lists replicated components and inputs that the kind's entities start with.
func Has(components ...donburi.IComponentType) KindOption {
	return kindOption(func(k *kind) { k.Has = append(k.Has, components...) })
}

// With is [Has] for one component, with options that override those of its declaration.
// An [Ownership] among them starts afresh: it takes off the declaration's [Predicted] and [Validate].
func With(component donburi.IComponentType, opts ...Option) KindOption {
	return kindOption(func(k *kind) {
		k.Has = append(k.Has, component)
		k.overrides = append(k.overrides, override{component, opts})
	})
}

// Reliable makes every client that could have seen one of the kind's entities see it,
// even if it lived and died between two snapshots that the client got. Remove it with [Tick.Despawn] or the server's Despawn.
func Reliable() KindOption { return kindOption(func(k *kind) { k.Reliable = true }) }

// OutlivesOwner hands the kind's entities to [Nobody] when their owner leaves the game. Others are despawned then.
func OutlivesOwner() KindOption { return kindOption(func(k *kind) { k.OutlivesOwner = true }) }

// ClientSpawned lets a client spawn and despawn the kind's entities, anywhere but in
// a shared system, and have up to limit of them at a time. It owns them, and gives the
// first values of their ClientAuthoritative components. The kind is also [Reliable].
func ClientSpawned(limit int) KindOption {
	return kindOption(func(k *kind) { k.Reliable, k.ClientSpawnLimit = true, limit })
}

// ServerHas attaches local components on the server. Like those of OwnerHas and OthersHave, they start at their donburi default.
func ServerHas(components ...donburi.IComponentType) KindOption {
	return attach(plan.ServerRole, components)
}

// OwnerHas attaches local components on the client that owns the entity, for as long as it does.
func OwnerHas(components ...donburi.IComponentType) KindOption { return attach(plan.Owner, components) }

// OthersHave attaches local components on the clients that do not own the entity.
func OthersHave(components ...donburi.IComponentType) KindOption {
	return attach(plan.Observer, components)
}

func attach(role plan.Role, components []donburi.IComponentType) KindOption {
	return kindOption(func(k *kind) { k.Local[role] = append(k.Local[role], components...) })
}

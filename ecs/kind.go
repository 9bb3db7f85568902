package ecs

import (
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/plan"
)

// Kind declares a named sort of entity. The result is a tag that every side's
// copy of such an entity carries: spawn with it, and query by it. An entity has
// at most one kind, for life.
//
//	paddle = ecs.Kind(game, "paddle", ecs.Has(keys), ecs.With(place, ecs.Predicted), ecs.OnOwner(camera))
func Kind(g *Game, name string, opts ...KindOption) *donburi.ComponentType[donburi.Tag] {
	g.mustBeOpen("kind " + name)
	tag := newTag(name)
	k := &kind{Kind: plan.Kind{Name: name, Tag: tag}}
	for _, set := range opts {
		set(k)
	}
	g.kinds = append(g.kinds, k)
	return tag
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
type KindOption func(*kind)

// Has lists replicated components and inputs that the kind's entities start with.
func Has(components ...donburi.IComponentType) KindOption {
	return func(k *kind) { k.Has = append(k.Has, components...) }
}

// With is [Has] for one component, with options that override those of its declaration.
func With(component donburi.IComponentType, opts ...Option) KindOption {
	return func(k *kind) {
		k.Has = append(k.Has, component)
		k.overrides = append(k.overrides, override{component, opts})
	}
}

// Reliable makes every client that could have seen one of the kind's entities see it,
// even if it lived and died between two snapshots that the client got. Remove it with [Tick.Despawn].
func Reliable() KindOption { return func(k *kind) { k.Reliable = true } }

// ClientSpawned lets a client spawn and despawn the kind's entities, anywhere but in
// a shared system, and have up to limit of them at a time. It owns them, and gives the
// first values of their ClientAuthoritative components. The kind is also [Reliable].
func ClientSpawned(limit int) KindOption {
	return func(k *kind) { k.Reliable, k.ClientCap = true, limit }
}

// OnServer attaches local components on the server. Like those of OnOwner and OnObserver, they start at their donburi default.
func OnServer(components ...donburi.IComponentType) KindOption { return attach(plan.Host, components) }

// OnOwner attaches local components on the client that owns the entity, for as long as it does.
func OnOwner(components ...donburi.IComponentType) KindOption { return attach(plan.Owner, components) }

// OnObserver attaches local components on the clients that do not own the entity.
func OnObserver(components ...donburi.IComponentType) KindOption {
	return attach(plan.Observer, components)
}

func attach(role plan.Role, components []donburi.IComponentType) KindOption {
	return func(k *kind) { k.Local[role] = append(k.Local[role], components...) }
}

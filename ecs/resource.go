package ecs

import (
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// ResourceType is a value of which each world has exactly one.
type ResourceType[T any] struct{ component *donburi.ComponentType[T] }

// Resource declares a replicated value of which each world has one, starting as zero. The server writes it, and every client
// receives it. It takes those options of a [Component] that say how it is sent and shown. It has no owner.
func Resource[T any](g *Game, opts ...Option) *ResourceType[T] {
	c := newType[T]()
	g.declare(c, settings{}.with(opts)).resource = true
	return &ResourceType[T]{c}
}

// LocalResource declares a value of which each world has its own, starting as zero.
// It is never sent, so T may be any type but an interface.
func LocalResource[T any](g *Game) *ResourceType[T] {
	c := newType[T]()
	g.mustBeOpen("resource " + c.Name())
	g.localResources = append(g.localResources, c)
	return &ResourceType[T]{c}
}

// Get returns a pointer to the world's value. Use it only from that world's goroutine.
func (r *ResourceType[T]) Get(w donburi.World) *T {
	return r.component.Get(plan.ResourceEntry(w, r.component))
}

// Component returns the component that holds the value, on an entity of its own.
func (r *ResourceType[T]) Component() *donburi.ComponentType[T] { return r.component }

package ecs

import (
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/plan"
)

// ResourceType is a value of which each world has exactly one.
type ResourceType[T any] struct{ component *donburi.ComponentType[T] }

// Resource declares a value of which each world has one, starting as zero. It
// stays local unless the options include [ServerAuthoritative]; then every client sees the server's.
func Resource[T any](g *Game, opts ...Option) *ResourceType[T] {
	c, r := newType[T](), rules{}.with(opts)
	if len(opts) > 0 {
		g.declare(c, r).resource = true
	} else {
		g.mustBeOpen("resource " + c.Name())
		g.resources = append(g.resources, &declaration{typ: c})
	}
	return &ResourceType[T]{c}
}

// Get returns the world's value.
func (r *ResourceType[T]) Get(w donburi.World) *T {
	return r.component.Get(plan.Holder(w, r.component))
}

// Component returns the component that holds the value, on an entity of its own.
func (r *ResourceType[T]) Component() *donburi.ComponentType[T] { return r.component }

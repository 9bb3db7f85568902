package record

import (
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/record/format"
)

// cast matches what a header names to what this build declares.
type cast struct {
	header     *format.Header
	kinds      []*plan.Kind      // by the header's index; the nameless one for those that have gone
	components []*plan.Component // the same, but nil
	messages   []*plan.Message
	recorded   map[*plan.Component]bool
	roles      map[role][]link
}

// role is a recorded component, played as a part.
type role struct {
	component int
	spec      *plan.ComponentSpec
}

// link leads from a recorded field, by its index, to a leaf.
type link struct {
	field int
	leaf
}

func newCast(p *plan.Plan, h *format.Header) *cast {
	c := &cast{header: h, recorded: map[*plan.Component]bool{}, roles: map[role][]link{}}
	for _, k := range h.Kinds {
		c.kinds = append(c.kinds, p.Kinds[max(0, slices.IndexFunc(p.Kinds, func(own *plan.Kind) bool { return own.Name == k.Name }))])
	}
	for _, component := range h.Components {
		own := find(p.Components, func(own *plan.Component) bool { return own.Name == component.Name })
		c.components, c.recorded[own] = append(c.components, own), true
	}
	for _, m := range h.Messages {
		c.messages = append(c.messages, find(p.Messages, func(own *plan.Message) bool { return own.Name == m.Name }))
	}
	return c
}

func find[T any](list []*T, matches func(*T) bool) *T {
	if i := slices.IndexFunc(list, matches); i >= 0 {
		return list[i]
	}
	return nil
}

// links pairs the fields that have the same name, and types that agree.
func (c *cast) links(r role) []link {
	links, ok := c.roles[r]
	if ok || !observed(r.spec) {
		return links
	}
	fields, named := c.header.Components[r.component].Fields, map[string]int{}
	for i, f := range fields {
		named[f.Name] = i
	}
	for _, l := range leavesOf(r.spec) {
		if i, ok := named[l.Name]; ok && l.takes(fields[i].Type) {
			links = append(links, link{i, l})
		}
	}
	c.roles[r] = links
	return links
}

// outfit lists what an entity is to have: what it was recorded with, and what its kind has gained since.
func (c *cast) outfit(p *plan.Plan, e *format.Entity) (types []donburi.IComponentType) {
	for _, i := range e.Components {
		if own := c.components[i]; own != nil && own.Resource {
			return []donburi.IComponentType{own.Type, plan.MetaType}
		} else if own != nil && !slices.Contains(types, own.Type) {
			types = append(types, own.Type)
		}
	}
	kind := c.kinds[e.Kind]
	for _, t := range kind.Has {
		if own := p.Lookup(t).Component; !c.recorded[own] || !slices.Contains(c.header.Kinds[e.Kind].Has, own.Name) {
			types = append(types, t)
		}
	}
	if kind.Tag != nil {
		types = append(types, kind.Tag)
	}
	// Watchers own nothing from which to look.
	return append(types, plan.GlobalType, plan.MetaType)
}

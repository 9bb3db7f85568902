package record

import (
	"cmp"
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/record/format"
)

// headerMapping matches, by name, what a recording's header lists to what this build declares.
type headerMapping struct {
	header *format.Header
	// By the header's index. What this build lacks is nil, except that a lost kind is the nameless one.
	kinds      []*plan.Kind
	components []*plan.Component
	messages   []*plan.Message

	recorded   map[*plan.Component]bool // whether the header lists it
	fieldCache map[fieldCacheKey][]fieldMapping
}

// fieldCacheKey is the arguments of fieldsFor.
type fieldCacheKey struct {
	component int
	spec      *plan.ComponentSpec
}

// fieldMapping is a field of this build, with the index of the recorded field from which it is set.
type fieldMapping struct {
	fieldCodec
	index int
}

func newHeaderMapping(p *plan.Plan, h *format.Header) *headerMapping {
	m := &headerMapping{header: h, recorded: map[*plan.Component]bool{}, fieldCache: map[fieldCacheKey][]fieldMapping{}}
	for _, kind := range h.Kinds {
		k := find(p.Kinds, func(k *plan.Kind) bool { return k.Name == kind.Name })
		m.kinds = append(m.kinds, cmp.Or(k, p.Kinds[0]))
	}
	for _, component := range h.Components {
		c := find(p.Components, func(c *plan.Component) bool { return c.Name == component.Name })
		m.components = append(m.components, c)
		m.recorded[c] = true
	}
	for _, message := range h.Messages {
		m.messages = append(m.messages, find(p.Messages, func(msg *plan.Message) bool { return msg.Name == message.Name }))
	}
	return m
}

func find[T any](list []*T, matches func(*T) bool) *T {
	if i := slices.IndexFunc(list, matches); i >= 0 {
		return list[i]
	}
	return nil
}

// fieldsFor pairs the fields of one of the header's components with those of a spec, where their names and types agree.
func (m *headerMapping) fieldsFor(component int, spec *plan.ComponentSpec) []fieldMapping {
	key := fieldCacheKey{component, spec}
	mapped, ok := m.fieldCache[key]
	if ok || !plan.Observer.Receives(spec.Audience) {
		return mapped
	}
	recorded, indexOf := m.header.Components[component].Fields, map[string]int{}
	for i, f := range recorded {
		indexOf[f.Name] = i
	}
	for _, f := range fieldCodecsOf(spec) {
		if i, ok := indexOf[f.Name]; ok && f.accepts(recorded[i].Type) {
			mapped = append(mapped, fieldMapping{f, i})
		}
	}
	m.fieldCache[key] = mapped
	return mapped
}

// componentTypes lists what an entity is to have: what it was recorded with, and what its kind has gained since.
func (m *headerMapping) componentTypes(p *plan.Plan, e *format.Entity) (types []donburi.IComponentType) {
	for _, i := range e.Components {
		if c := m.components[i]; c != nil && c.Resource {
			return []donburi.IComponentType{c.Type, plan.MetaType}
		} else if c != nil && !slices.Contains(types, c.Type) {
			types = append(types, c.Type)
		}
	}
	kind := m.kinds[e.Kind]
	for _, t := range kind.Has {
		if c := p.Lookup(t).Component; !m.recorded[c] || !slices.Contains(m.header.Kinds[e.Kind].Has, c.Name) {
			types = append(types, t)
		}
	}
	if kind.Tag != nil {
		types = append(types, kind.Tag)
	}
	// It is global because a watcher owns no entity around which interest could select a view.
	return append(types, plan.GlobalType, plan.MetaType)
}

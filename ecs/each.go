package ecs

import (
	"iter"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// Each yields the entities that have all the components and that this side simulates.
//
// The server simulates everything, but leaves to its owner, in a shared system,
// an entity of which only ClientAuthoritative components are asked. A client
// simulates an entity if it predicts, owns or simulates one of the listed
// replicated components. If none is listed, a shared system gets the client's own
// entities, and any other system gets them all.
//
// The loop may spawn, despawn, add and remove. It yields no entity twice, none
// that has gone or no longer matches, and none that appeared after it began.
func (t *Tick) Each(components ...donburi.IComponentType) iter.Seq[*donburi.Entry] {
	return func(yield func(*donburi.Entry) bool) { t.walk(components, false, yield) }
}

// All is like [Tick.Each], but yields every entity that has the components, to be
// read. On a client, those that it does not simulate hold the server's newest
// values, and writes to them are undone when the tick ends.
func (t *Tick) All(components ...donburi.IComponentType) iter.Seq[*donburi.Entry] {
	return func(yield func(*donburi.Entry) bool) { t.walk(components, true, yield) }
}

// All is [Tick.All] for code outside systems, such as drawing. Unlike donburi's
// queries, it may run on different worlds from different goroutines.
func All(w donburi.World, components ...donburi.IComponentType) iter.Seq[*donburi.Entry] {
	return func(yield func(*donburi.Entry) bool) {
		for _, match := range appendMatches(nil, w, components) {
			if e, ok := Entry(w, match); ok && hasAll(e.Archetype().ComponentTypes(), components) && !yield(e) {
				return
			}
		}
	}
}

// appendMatches goes by archetypes, not by a donburi.Query, whose cache all worlds share without a lock.
func appendMatches(matches []donburi.Entity, w donburi.World, components []donburi.IComponentType) []donburi.Entity {
	for _, a := range w.Archetypes() {
		if a.Count() > 0 && hasAll(a.ComponentTypes(), components) {
			matches = append(matches, a.Entities()...)
		}
	}
	return matches
}

func (t *Tick) walk(components []donburi.IComponentType, all bool, yield func(*donburi.Entry) bool) {
	inst := t.inst()
	w, bottom := inst.World, len(inst.Matches)
	inst.Matches = appendMatches(inst.Matches, w, components)
	everything := all || inst.IsServer && !inst.InSharedSystem
	var checked *donburi.IComponentType // identifies the archetype that was last found to match
	replicated := false
	for i, top := bottom, len(inst.Matches); i < top; i++ {
		if !w.Valid(inst.Matches[i]) {
			continue
		}
		e := w.Entry(inst.Matches[i])
		if has := e.Archetype().ComponentTypes(); &has[0] != checked {
			if !hasAll(has, components) {
				continue
			}
			checked, replicated = &has[0], e.HasComponent(plan.MetaType)
		}
		var m *plan.Meta
		if replicated {
			m = plan.MetaType.Get(e)
		}
		if m != nil && m.PendingDespawn || !everything && !t.simulates(m, components) {
			continue
		}
		if t.touch(m); !yield(e) {
			break
		}
	}
	inst.Matches = inst.Matches[:bottom]
}

func hasAll(has, wanted []donburi.IComponentType) bool {
next:
	for _, w := range wanted {
		for _, h := range has {
			if h == w {
				continue next
			}
		}
		return false
	}
	return true
}

func (t *Tick) touch(m *plan.Meta) {
	if m != nil && !t.inst().IsServer && t.inst().Pass.Mode != plan.Frame {
		t.inst().Driver.MarkAccessed(m)
	}
}

// simulates is the rule of Each. The entity is local if m is nil.
func (t *Tick) simulates(m *plan.Meta, components []donburi.IComponentType) bool {
	switch {
	case m == nil:
		return !t.IsReplay() // it is not rewound, so it must not step twice
	case t.inst().IsServer && m.Mine():
		return true
	}
	asked := false
	for _, c := range components {
		component := t.inst().Lookup(c).Component
		if component == nil {
			continue
		}
		if t.writes(m, m.Kind.Specs[component.Index]) {
			return true
		}
		asked = true
	}
	return !asked && (t.inst().IsServer || !t.inst().InSharedSystem || m.Mine())
}

func (t *Tick) writes(m *plan.Meta, p *plan.ComponentSpec) bool {
	switch {
	case t.inst().IsServer:
		return p.Authority != plan.Client
	case p.Authority == plan.Simulated && p.Simulate == nil:
		return !t.IsReplay() // it is not rewound either
	}
	return m.RunsLocally(p)
}

package ecs

import (
	"iter"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/plan"
)

// Tick is what a system is given. It is valid until the system returns.
type Tick struct {
	site    *plan.Site
	systems []system
	rows    rowCounters

	step    plan.Step
	sort    sort             // of the running system
	matches []donburi.Entity // a stack, with the entities of each loop under way
}

// Bind prepares a world to run a game. It is for package replication; a game calls NewServer or NewClient there.
func Bind(g *Game, w donburi.World) (*plan.Site, error) {
	p, err := g.compile()
	if err != nil {
		return nil, err
	}
	t := &Tick{site: &plan.Site{Plan: p, World: w}, systems: g.systems}
	t.site.Run = t.run
	t.rows.mend(w)
	for _, d := range g.resources {
		holder(w, d.typ)
	}
	for _, c := range p.Components {
		if c.Resource {
			holder(w, c.Type)
		}
	}
	return t.site, nil
}

func (t *Tick) run(step plan.Step) {
	t.rows.mend(t.site.World)
	t.step, t.matches = step, t.matches[:0]
	shared := false
	for _, s := range t.systems {
		if !t.runs(s.sort) {
			continue
		}
		if shared != (s.sort == sharedSystem) {
			if shared = !shared; shared {
				t.site.Driver.EnterShared()
			} else {
				t.site.Driver.LeaveShared()
			}
		}
		t.sort = s.sort
		s.run(t)
	}
	if shared {
		t.site.Driver.LeaveShared()
	}
}

func (t *Tick) runs(s sort) bool {
	switch s {
	case sharedSystem:
		return t.step.Mode != plan.Frame
	case serverSystem:
		return t.site.IsServer
	case clientSystem:
		return !t.site.IsServer && t.step.Mode == plan.Live
	default:
		return t.step.Mode == plan.Frame
	}
}

// World returns the world that the system runs on.
func (t *Tick) World() donburi.World { return t.site.World }

// Number returns the tick's number, which both sides count alike. A frame system gets the last tick's.
func (t *Tick) Number() int64 { return t.step.Tick }

// Seconds returns the length of a tick, or in a frame system the time since the last frame.
func (t *Tick) Seconds() float32 { return t.step.Seconds }

// IsServer reports whether the system runs on the server.
func (t *Tick) IsServer() bool { return t.site.IsServer }

// IsReplay reports whether this tick has run before and is running again after a correction.
func (t *Tick) IsReplay() bool { return t.step.Mode == plan.Replay }

// Spawn creates a replicated entity from a [Kind], components, or both. On a
// client, which cannot make one, it lasts until the end of the tick.
func (t *Tick) Spawn(components ...donburi.IComponentType) *donburi.Entry {
	return t.site.Driver.Spawn(components)
}

// Despawn removes an entity. A client leaves a replicated one for the server to remove.
func (t *Tick) Despawn(e *donburi.Entry) { t.site.Driver.Despawn(e) }

// Entry follows a reference. It reports false if this side does not have the entity.
func (t *Tick) Entry(e donburi.Entity) (*donburi.Entry, bool) {
	entry, ok := Entry(t.site.World, e)
	if ok && !t.site.IsServer {
		t.touch(plan.MetaOf(entry))
	}
	return entry, ok
}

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

// walk goes by archetypes, not by a donburi.Query, whose cache all worlds share without a lock.
func (t *Tick) walk(components []donburi.IComponentType, all bool, yield func(*donburi.Entry) bool) {
	w, bottom := t.site.World, len(t.matches)
	for _, a := range w.Archetypes() {
		if a.Count() > 0 && hasAll(a.ComponentTypes(), components) {
			t.matches = append(t.matches, a.Entities()...)
		}
	}
	everything := t.site.IsServer && (all || t.sort != sharedSystem)
	var checked *donburi.IComponentType // identifies the archetype that was last found to match
	replicated := false
	for i, top := bottom, len(t.matches); i < top; i++ {
		if !w.Valid(t.matches[i]) {
			continue
		}
		e := w.Entry(t.matches[i])
		if has := e.Archetype().ComponentTypes(); &has[0] != checked {
			if !hasAll(has, components) {
				continue
			}
			checked, replicated = &has[0], e.HasComponent(plan.MetaType)
		}
		if !everything {
			var m *plan.Meta
			if replicated {
				m = plan.MetaType.Get(e)
			}
			if !all && !t.simulates(m, components) {
				continue
			}
			t.touch(m)
		}
		if !yield(e) {
			break
		}
	}
	t.matches = t.matches[:bottom]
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
	if m != nil && !t.site.IsServer && t.sort != frameSystem {
		t.site.Driver.Touch(m)
	}
}

// simulates is the rule of Each. The entity is local if m is nil.
func (t *Tick) simulates(m *plan.Meta, components []donburi.IComponentType) bool {
	switch {
	case m == nil:
		return !t.IsReplay() // it is not rewound, so it must not step twice
	case t.site.IsServer && m.Mine():
		return true
	}
	asked := false
	for _, c := range components {
		component := t.site.Lookup(c).Component
		if component == nil {
			continue
		}
		if t.writes(m, m.Kind.Parts[component.Index]) {
			return true
		}
		asked = true
	}
	return !asked && (t.site.IsServer || t.sort != sharedSystem || m.Mine())
}

func (t *Tick) writes(m *plan.Meta, p *plan.Part) bool {
	switch {
	case t.site.IsServer:
		return p.Authority != plan.Client
	case p.Authority == plan.Simulated:
		return !t.IsReplay()
	case p.Authority == plan.Server:
		return p.Predicted && m.Predicted
	default:
		return m.Mine()
	}
}

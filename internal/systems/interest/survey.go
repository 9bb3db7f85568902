// Package interest works out which entities each player is sent, and how much each matters to it.
package interest

import (
	"cmp"
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/column"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

const (
	chunk    = 64
	maxDepth = 64 // of parents; a longer chain is taken for a circle, and ignored
)

// Index is where a server's entities are and how they hang together, as of one snapshot.
type Index struct {
	inst     *plan.Instance
	viewers  map[uint32]*Viewer // by peer id
	desks    []*desk            // by worker
	tables   []*table           // by archetype
	entities []entity           // by index
	serial   int64

	grids   []*grid
	byPart  map[*plan.ComponentSpec]*grid
	groups  map[group]*[]uint32
	open    []plan.VisibleMask // the roots that everyone sees
	scratch set
	linked  []uint32 // the entities that name a parent

	metas, values [chunk]*schema.Value
}

type entity struct {
	entity     donburi.Entity
	entry      *donburi.Entry // once a rule has been asked
	at         point
	radius     float32 // 0 if it has no position
	importance float32
	root       uint32 // the index of its topmost parent, or its own
	next       uint32 // one more than the index of the next in its root's family, or 0
	parent     donburi.Entity
	resource   bool
	always     bool
}

type group struct {
	component *plan.Component
	name      uint64
}

// table is what an archetype's components say of interest.
type table struct {
	replicated, open, resource, always bool
	importance                         float32
	parts                              []*plan.ComponentSpec // those with a position, group or parent
}

// NewIndex returns a survey for so many workers.
func NewIndex(inst *plan.Instance, workers int) *Index {
	s := &Index{inst: inst, viewers: map[uint32]*Viewer{}, byPart: map[*plan.ComponentSpec]*grid{}, groups: map[group]*[]uint32{}}
	for range workers {
		s.desks = append(s.desks, new(desk))
	}
	return s
}

// AddViewer returns a peer's viewer, which has seen nothing yet.
func (s *Index) AddViewer(peer uint32) *Viewer {
	s.viewers[peer] = &Viewer{index: s}
	return s.viewers[peer]
}

// RemoveViewer forgets a peer that has left.
func (s *Index) RemoveViewer(peer uint32) { delete(s.viewers, peer) }

func (s *Index) newTable(types []donburi.IComponentType) *table {
	has := func(c donburi.IComponentType) bool { return slices.Contains(types, c) }
	t, kind := &table{replicated: has(plan.MetaType) && !has(plan.LocalType), open: true}, s.inst.KindOf(types)
	for _, c := range types {
		component := s.inst.Lookup(c).Component
		if component == nil {
			continue
		}
		p := kind.Specs[component.Index]
		t.resource, t.importance = component.Resource, max(t.importance, float32(p.Importance))
		if p.Position != nil || p.Group != nil || p.Parent != nil {
			t.parts, t.open = append(t.parts, p), t.open && p.Position == nil && p.Group == nil
		}
		if p.Position != nil && s.byPart[p] == nil {
			s.byPart[p] = newGrid(p)
			s.grids = append(s.grids, s.byPart[p])
		}
	}
	t.always = has(plan.GlobalType)
	t.open, t.importance = t.open || t.resource || t.always, cmp.Or(t.importance, 1)
	return t
}

// Rebuild surveys a world whose entities have indices below a limit.
func (s *Index) Rebuild(limit int) {
	s.serial++
	s.entities, s.linked = slices.Grow(s.entities[:0], limit)[:limit], s.linked[:0]
	s.scratch.fit(limit)
	for _, g := range s.grids {
		g.added = g.added[:0]
	}
	for key, members := range s.groups {
		if len(*members) == 0 {
			delete(s.groups, key)
		}
		*members = (*members)[:0]
	}
	for i, a := range s.inst.World.Archetypes() {
		if i == len(s.tables) {
			s.tables = append(s.tables, s.newTable(a.ComponentTypes()))
		}
		for from := 0; from < a.Count() && s.tables[i].replicated; from += chunk {
			s.takeChunk(i, from, a.Entities()[from:min(from+chunk, a.Count())])
		}
	}
	s.link()
	s.open = s.scratch.drain(s.open[:0])
	for _, g := range s.grids {
		g.sort()
	}
}

func (s *Index) takeChunk(archetype, from int, entities []donburi.Entity) {
	w, t := s.inst.World, s.tables[archetype]
	metas := column.Read(w, plan.MetaType, archetype, from, s.metas[:len(entities)])
	var viewers [chunk]*Viewer
	for i, pointer := range metas {
		m := schema.As[plan.Meta](pointer)
		if m.ID == 0 {
			continue
		}
		index := plan.Index(m.ID)
		if s.entities[index] = (entity{entity: entities[i], importance: t.importance, root: index, resource: t.resource, always: t.always}); t.open {
			s.scratch.add(index)
		}
		if m.Owner != 0 {
			if viewers[i] = s.viewers[m.Owner]; viewers[i] != nil {
				viewers[i].refresh(s.serial)
				viewers[i].own = append(viewers[i].own, index)
			}
		}
	}
	for _, p := range t.parts {
		g := s.byPart[p]
		for i, value := range column.Read(w, p.Type, archetype, from, s.values[:len(entities)]) {
			if m := schema.As[plan.Meta](metas[i]); m.ID != 0 {
				s.takePart(p, g, value, m, viewers[i])
			}
		}
	}
}

func (s *Index) takePart(p *plan.ComponentSpec, g *grid, value *schema.Value, m *plan.Meta, owner *Viewer) {
	index := plan.Index(m.ID)
	e := &s.entities[index]
	if g != nil {
		for axis, f := range p.Position {
			e.at[axis] = float32(f.Get(value))
		}
		if e.radius, g.added = g.radius, append(g.added, placed{e.at, index}); owner != nil && m.SpawnKey == 0 {
			owner.eyes = append(owner.eyes, e.at)
		}
	}
	if p.Group != nil {
		key := group{p.Component, p.Group(value)}
		members := s.groups[key]
		if members == nil {
			members = new([]uint32)
			s.groups[key] = members
		}
		if *members = append(*members, index); owner != nil && !slices.Contains(owner.groups, members) {
			owner.groups = append(owner.groups, members)
		}
	}
	if p.Parent != nil && e.parent == donburi.Null && p.Parent(value) != donburi.Null {
		e.parent, s.linked = p.Parent(value), append(s.linked, index)
	}
}

// find returns the index of an entity that has been surveyed.
func (s *Index) find(e donburi.Entity) (uint32, bool) {
	entry, ok := plan.Entry(s.inst.World, e)
	if !ok {
		return 0, false
	}
	m := plan.MetaOf(entry)
	if m == nil || m.ID == 0 || int(plan.Index(m.ID)) >= len(s.entities) {
		return 0, false
	}
	return plan.Index(m.ID), s.entities[plan.Index(m.ID)].entity == e
}

// link finds each family's root, and chains its members to it.
func (s *Index) link() {
	for _, index := range s.linked {
		root, depth := index, 0
		for ; depth < maxDepth; depth++ {
			parent, ok := s.find(s.entities[root].parent)
			if !ok {
				break
			}
			root = parent
		}
		if e, top := &s.entities[index], &s.entities[root]; root != index && depth < maxDepth {
			if e.root, e.next, top.next = root, top.next, index+1; e.always {
				s.scratch.add(root)
			}
		}
	}
}

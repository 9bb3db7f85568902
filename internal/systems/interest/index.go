package interest

import (
	"cmp"
	"slices"
	"strings"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/column"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

const (
	chunkSize = 64 // entities that are read from an archetype at a time
	maxDepth  = 64 // the length at which a chain of parents is taken for a cycle, and ignored
)

// Index holds the positions, groups and families of a server's entities, as of the last Rebuild.
type Index struct {
	inst       *plan.Instance
	viewers    map[uint32]*Viewer // by peer id
	workspaces []*workspace       // by worker
	archetypes []*archetypeInfo   // in the world's order
	entities   []indexedEntity    // by entity index

	grids         []*grid
	gridBySpec    map[*plan.ComponentSpec]*grid
	secretParents map[*plan.ComponentSpec]bool // the results of isParentSecret
	groups        map[groupKey]*[]uint32       // the indices of each group's members
	unfiltered    []plan.VisibleMask           // the entities that no position or group hides from anyone
	unfilteredSet indexSet                     // collects those during Rebuild
	children      []uint32                     // the entities that name a parent

	metas, values [chunkSize]*schema.Value // scratch
}

// indexedEntity is what the index knows of one entity.
type indexedEntity struct {
	entity       donburi.Entity
	entry        *donburi.Entry // nil until a view rule needs it
	position     point
	radius       float32 // of its systems.Nearby, or 0 if it has no position
	importance   float32
	root         uint32 // the index of its topmost ancestor, or its own
	next         uint32 // one more than the index of the next entity in its family, or 0
	parent       donburi.Entity
	secretParent bool   // some player who sees it is not sent the reference to its parent
	knownRoot    uint32 // as root, but by the parents that are not secret
	resource     bool
	global       bool
}

// groupKey identifies one group of systems.Group.
type groupKey struct {
	component *plan.Component
	value     uint64
}

// archetypeInfo is what an archetype's components say about interest.
type archetypeInfo struct {
	replicated, unfiltered, resource, global bool
	importance                               float32
	specs                                    []*plan.ComponentSpec // those with a position, group or parent
}

// NewIndex returns an empty index, on which so many workers may call [Viewer.Select] at once.
func NewIndex(inst *plan.Instance, workers int) *Index {
	ix := &Index{inst: inst, viewers: map[uint32]*Viewer{}, gridBySpec: map[*plan.ComponentSpec]*grid{}, groups: map[groupKey]*[]uint32{}}
	ix.secretParents = map[*plan.ComponentSpec]bool{}
	for range workers {
		ix.workspaces = append(ix.workspaces, new(workspace))
	}
	return ix
}

// AddViewer returns a new viewer for a peer, with nothing in view.
func (ix *Index) AddViewer(peer uint32) *Viewer {
	ix.viewers[peer] = &Viewer{index: ix}
	return ix.viewers[peer]
}

// RemoveViewer forgets a peer that has left.
func (ix *Index) RemoveViewer(peer uint32) { delete(ix.viewers, peer) }

// newArchetypeInfo also creates the grids that the archetype needs.
func (ix *Index) newArchetypeInfo(types []donburi.IComponentType) *archetypeInfo {
	has := func(c donburi.IComponentType) bool { return slices.Contains(types, c) }
	info := &archetypeInfo{replicated: has(plan.MetaType) && !has(plan.LocalType), global: has(plan.GlobalType)}
	filtered := false
	for spec := range ix.inst.SpecsOf(ix.inst.KindOf(types), types) {
		info.resource, info.importance = spec.Resource, max(info.importance, float32(spec.Importance))
		filtered = filtered || spec.Position != nil || spec.InterestGroup != nil
		if spec.Position != nil || spec.InterestGroup != nil || spec.Parent != nil {
			info.specs = append(info.specs, spec)
		}
		if spec.Position != nil && ix.gridBySpec[spec] == nil {
			ix.gridBySpec[spec] = newGrid(spec)
			ix.grids = append(ix.grids, ix.gridBySpec[spec])
		}
	}
	info.unfiltered = !filtered || info.resource || info.global
	info.importance = cmp.Or(info.importance, 1)
	return info
}

// Rebuild reads the world, whose entities all have indices below indexLimit.
func (ix *Index) Rebuild(indexLimit int) {
	ix.entities = slices.Grow(ix.entities[:0], indexLimit)[:indexLimit]
	ix.children = ix.children[:0]
	ix.unfilteredSet.grow(indexLimit)
	for _, v := range ix.viewers {
		v.required, v.viewpoints, v.groups = v.required[:0], v.viewpoints[:0], v.groups[:0]
	}
	for _, g := range ix.grids {
		g.added = g.added[:0]
	}
	for key, members := range ix.groups {
		if len(*members) == 0 {
			delete(ix.groups, key)
		}
		*members = (*members)[:0]
	}
	for i, a := range ix.inst.World.Archetypes() {
		if i == len(ix.archetypes) {
			ix.archetypes = append(ix.archetypes, ix.newArchetypeInfo(a.ComponentTypes()))
		}
		for from := 0; from < a.Count() && ix.archetypes[i].replicated; from += chunkSize {
			ix.addChunk(i, from, a.Entities()[from:min(from+chunkSize, a.Count())])
		}
	}
	ix.linkFamilies()
	ix.unfiltered = ix.unfilteredSet.drain(ix.unfiltered[:0])
	for _, g := range ix.grids {
		g.sort()
	}
}

// addChunk indexes consecutive entities of an archetype, of which the first is at position from. It skips those without an id.
func (ix *Index) addChunk(archetype, from int, entities []donburi.Entity) {
	w, info := ix.inst.World, ix.archetypes[archetype]
	metas := column.Read(w, plan.MetaType, archetype, from, ix.metas[:len(entities)])
	var owners [chunkSize]*Viewer
	for i, pointer := range metas {
		m := schema.As[plan.Meta](pointer)
		if m.ID == 0 {
			continue
		}
		index := plan.Index(m.ID)
		ix.entities[index] = indexedEntity{entity: entities[i], importance: info.importance, root: index, knownRoot: index, resource: info.resource, global: info.global}
		if info.unfiltered {
			ix.unfilteredSet.add(index)
		}
		if m.Owner != 0 {
			owners[i] = ix.viewers[m.Owner]
			if owner := owners[i]; owner != nil {
				owner.required = append(owner.required, index)
			}
		}
	}
	for _, spec := range info.specs {
		g := ix.gridBySpec[spec]
		for i, value := range column.Read(w, spec.Type, archetype, from, ix.values[:len(entities)]) {
			if m := schema.As[plan.Meta](metas[i]); m.ID != 0 {
				ix.addComponent(spec, g, value, m, owners[i])
			}
		}
	}
}

// addComponent indexes the position, group and parent in one value. The grid and the owner may be nil.
func (ix *Index) addComponent(spec *plan.ComponentSpec, g *grid, value *schema.Value, m *plan.Meta, owner *Viewer) {
	index := plan.Index(m.ID)
	e := &ix.entities[index]
	if g != nil {
		for axis, f := range spec.Position {
			e.position[axis] = float32(f.Get(value))
		}
		e.radius = g.radius
		g.added = append(g.added, gridEntry{e.position, index})
		if owner != nil && m.SpawnKey == 0 { // a player does not see from what it has spawned, such as a bullet
			owner.viewpoints = append(owner.viewpoints, e.position)
		}
	}
	if spec.InterestGroup != nil {
		key := groupKey{spec.Component, spec.InterestGroup(value)}
		members := ix.groups[key]
		if members == nil {
			members = new([]uint32)
			ix.groups[key] = members
		}
		*members = append(*members, index)
		if owner != nil && !slices.Contains(owner.groups, members) {
			owner.groups = append(owner.groups, members)
		}
	}
	if spec.Parent != nil && e.parent == donburi.Null && spec.Parent(value) != donburi.Null {
		e.parent, e.secretParent = spec.Parent(value), ix.isParentSecret(spec)
		ix.children = append(ix.children, index)
	}
}

// indexOf returns an entity's index, and whether the last Rebuild included the entity.
func (ix *Index) indexOf(e donburi.Entity) (uint32, bool) {
	entry, ok := plan.Entry(ix.inst.World, e)
	if !ok {
		return 0, false
	}
	m := plan.MetaOf(entry)
	if m == nil || m.ID == 0 || int(plan.Index(m.ID)) >= len(ix.entities) {
		return 0, false
	}
	return plan.Index(m.ID), ix.entities[plan.Index(m.ID)].entity == e
}

// linkFamilies finds each child's root, and adds the child to the list that starts at the root's next.
func (ix *Index) linkFamilies() {
	for _, index := range ix.children {
		root, knownRoot, depth := index, index, 0
		for ; depth < maxDepth; depth++ {
			parent, ok := ix.indexOf(ix.entities[root].parent)
			if !ok {
				break
			}
			if knownRoot == root && !ix.entities[root].secretParent {
				knownRoot = parent
			}
			root = parent
		}
		if root == index || depth == maxDepth {
			continue
		}
		child := &ix.entities[index]
		child.root, child.knownRoot, child.next = root, knownRoot, ix.entities[root].next
		ix.entities[root].next = index + 1
		if child.global {
			ix.unfilteredSet.add(root)
		}
	}
}

// isParentSecret reports whether the field by which a component names a parent is kept from the owner or from the others.
func (ix *Index) isParentSecret(spec *plan.ComponentSpec) bool {
	secret, ok := ix.secretParents[spec]
	if !ok {
		name := strings.TrimSuffix(spec.Name+"."+spec.ParentField, ".")
		isSentToAll := func(f schema.Field) bool {
			return f.Name == name && f.Audience == schema.Everyone
		}
		secret = spec.Audience != schema.Everyone || !slices.ContainsFunc(spec.Lossless.Fields(), isSentToAll)
		ix.secretParents[spec] = secret
	}
	return secret
}

// EachDescendant visits, by index, each entity that has a parent, with its root. It leaves out
// the links that some player is not sent, so that clients may be told of the result.
func (ix *Index) EachDescendant(visit func(index, root uint32)) {
	for _, index := range ix.children {
		if root := ix.entities[index].knownRoot; root != index {
			visit(index, root)
		}
	}
}

package interest

import (
	"cmp"
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// class is what an entity's components say about interest. Archetypes that say the same share one.
type class struct {
	traits
	specs     []*plan.ComponentSpec // those with a position, group or parent
	positions []positionSource
	groups    []groupSource
	parents   []parentSource
}

// traits is the part of a class that can be compared with ==.
type traits struct {
	unfiltered       bool // no position or group hides it from anyone
	resource, global bool
	importance       float32
}

// positionSource is a component with systems.Nearby.
type positionSource struct {
	*plan.ComponentSpec
	grid *grid
}

// groupSource is a component with systems.Group.
type groupSource struct {
	*plan.ComponentSpec
	table *groupTable
}

// parentSource is a component with systems.Parent.
type parentSource struct {
	*plan.ComponentSpec
	secret bool // some player who sees the entity is not sent the reference
}

// classOfArchetype returns a position in classes, for an index into donburi's Archetypes.
func (ix *Index) classOfArchetype(archetype int) uint32 {
	if archetype >= len(ix.archetypes) {
		ix.archetypes = extend(ix.archetypes, archetype+1)
	}
	if ix.archetypes[archetype] == absent {
		ix.archetypes[archetype] = ix.findClass(ix.inst.World.Archetypes()[archetype].ComponentTypes())
	}
	return ix.archetypes[archetype]
}

// findClass adds the class if it is new, with the grids and group tables that it needs.
func (ix *Index) findClass(types []donburi.IComponentType) uint32 {
	c := &class{traits: traits{global: slices.Contains(types, donburi.IComponentType(plan.GlobalType))}}
	for spec := range ix.inst.SpecsOf(ix.inst.KindOf(types), types) {
		c.resource, c.importance = spec.Resource, max(c.importance, float32(spec.Importance))
		if spec.Position != nil {
			c.positions = append(c.positions, positionSource{spec, ix.gridFor(spec)})
		}
		if spec.InterestGroup != nil {
			c.groups = append(c.groups, groupSource{spec, ix.groups.tableFor(spec.Component)})
		}
		if spec.Parent != nil {
			c.parents = append(c.parents, parentSource{spec, isParentSecret(spec)})
		}
		if spec.Position != nil || spec.InterestGroup != nil || spec.Parent != nil {
			c.specs = append(c.specs, spec)
		}
	}
	c.unfiltered = len(c.positions) == 0 && len(c.groups) == 0 || c.resource || c.global
	c.importance = cmp.Or(c.importance, 1)

	i := slices.IndexFunc(ix.classes, func(old *class) bool { return old.traits == c.traits && slices.Equal(old.specs, c.specs) })
	if i < 0 {
		i = len(ix.classes)
		ix.classes = append(ix.classes, c)
	}
	return uint32(i)
}

// gridFor returns the grid of a component with systems.Nearby. Kinds that give it the same distances share one.
func (ix *Index) gridFor(spec *plan.ComponentSpec) *grid {
	for _, g := range ix.grids {
		if old := g.spec; old.Component == spec.Component && old.Radius == spec.Radius && old.Margin == spec.Margin && len(old.Position) == len(spec.Position) {
			return g
		}
	}
	g := newGrid(spec, ix.skin)
	ix.grids = append(ix.grids, g)
	return g
}

// position returns where an entity of the class is, and the radius within which it is seen. That is 0 if it has no position.
func (c *class) position(index uint32) (p point, radius float32) {
	if len(c.positions) == 0 {
		return point{}, 0
	}
	g := c.positions[len(c.positions)-1].grid
	return g.entries[index].position, g.radius
}

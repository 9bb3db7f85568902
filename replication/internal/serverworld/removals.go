package serverworld

import (
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// removalWatch finds out whether a component can have been removed from any entity since the last snapshot.
// An entity that loses one moves to the archetype that differs in that component alone, if only for a moment.
type removalWatch struct {
	components map[donburi.IComponentType]*componentRemovals
	byIndex    []*componentRemovals // the same, by plan.Component.Index; filled on demand
	archetypes []*archetypeVisits   // by donburi's index, for those that have been compared with the others
}

// componentRemovals is what is known of one component's removals.
type componentRemovals struct {
	without    []*archetypeVisits // the archetypes that an entity may move to when it loses the component
	checkedAt  int64              // the last snapshot that has looked at them
	possibleAt int64              // the last snapshot before which one may have happened
	// writtenBySet says that it has had new storage without a removal. New storage says nothing from then on.
	writtenBySet bool
}

// archetypeVisits watches one archetype for entities that enter it.
type archetypeVisits struct {
	index     int
	checkedAt int64
	visited   bool           // since the snapshot before checkedAt
	count     int            // of its entities, at checkedAt
	last      donburi.Entity // the last of those
}

// checkAll follows the removals of each component that has been asked about, even while only dormant entities have it.
func (rw *removalWatch) checkAll(inst *plan.Instance, now int64) {
	for index, r := range rw.byIndex {
		if r != nil {
			rw.of(inst, inst.Components[index], now)
		}
	}
}

// of returns a component's removals, as of a snapshot.
func (rw *removalWatch) of(inst *plan.Instance, c *plan.Component, now int64) *componentRemovals {
	if rw.byIndex == nil {
		rw.byIndex = make([]*componentRemovals, len(inst.Components))
	}
	if rw.byIndex[c.Index] == nil {
		rw.byIndex[c.Index] = rw.ofType(c.Type)
	}
	r := rw.byIndex[c.Index]
	if r.checkedAt == now {
		return r
	}
	rw.pairNewArchetypes(inst.World)
	r.checkedAt = now
	for _, a := range r.without {
		if a.check(inst.World, now) {
			r.possibleAt = now
		}
	}
	return r
}

func (rw *removalWatch) ofType(t donburi.IComponentType) *componentRemovals {
	if rw.components == nil {
		rw.components = map[donburi.IComponentType]*componentRemovals{}
	}
	if rw.components[t] == nil {
		rw.components[t] = &componentRemovals{checkedAt: -1}
	}
	return rw.components[t]
}

// pairNewArchetypes finds the pairs of replicated entities' archetypes that differ in one component.
func (rw *removalWatch) pairNewArchetypes(world donburi.World) {
	all := world.Archetypes()
	for newer := len(rw.archetypes); newer < len(all); newer++ {
		rw.archetypes = append(rw.archetypes, &archetypeVisits{index: newer, checkedAt: -1})
		types := all[newer].ComponentTypes()
		if !slices.Contains(types, donburi.IComponentType(plan.MetaType)) {
			continue
		}
		for older := range newer {
			only, ok := onlyDifference(all[older].ComponentTypes(), types)
			if !ok {
				continue
			}
			without := newer
			if slices.Contains(types, only) {
				without = older
			}
			r := rw.ofType(only)
			r.without = append(r.without, rw.archetypes[without])
		}
	}
}

// check reports whether an entity may have entered the archetype since the last check. One that has
// left again is still in the place after the last in donburi's list, so that place is cleared each time.
func (a *archetypeVisits) check(world donburi.World, now int64) bool {
	if a.checkedAt == now {
		return a.visited
	}
	entities, last := world.Archetypes()[a.index].Entities(), donburi.Null
	if len(entities) > 0 {
		last = entities[len(entities)-1]
	}
	a.visited = len(entities) != a.count || last != a.last
	if spare := entities[len(entities):cap(entities)]; len(spare) > 0 {
		a.visited = a.visited || spare[0] != donburi.Null
		spare[0] = donburi.Null
	}
	a.checkedAt, a.count, a.last = now, len(entities), last
	return a.visited
}

// onlyDifference returns the component that one set has beyond the other, and false if they differ in any other way.
func onlyDifference(a, b []donburi.IComponentType) (only donburi.IComponentType, ok bool) {
	if len(a) > len(b) {
		a, b = b, a
	}
	if len(b) != len(a)+1 {
		return nil, false
	}
	for _, c := range b {
		if slices.Contains(a, c) {
			continue
		}
		if only != nil {
			return nil, false
		}
		only = c
	}
	return only, true
}

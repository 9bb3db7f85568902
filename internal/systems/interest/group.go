package interest

import "github.com/oyako-net/oyako/internal/ecs/plan"

// groups holds the groups of every component with systems.Group. Each has a number, from 1 up, for as long as it has members.
type groups struct {
	tables      map[*plan.Component]*groupTable
	all         []group  // by number
	unused      []uint32 // numbers
	withArrived []uint32 // the numbers of those whose arrived is not empty
}

// groupTable is the groups of one component.
type groupTable struct {
	byValue map[uint64]uint32
	byIndex []uint32 // each entity's group, or 0
}

type group struct {
	value   uint64
	members maskList
	arrived maskList // the members that have changed in this snapshot
}

func (gs *groups) tableFor(c *plan.Component) *groupTable {
	if gs.tables == nil {
		gs.tables, gs.all = map[*plan.Component]*groupTable{}, make([]group, 1)
	}
	if gs.tables[c] == nil {
		gs.tables[c] = &groupTable{byValue: map[uint64]uint32{}}
	}
	return gs.tables[c]
}

// assign puts an entity in the group with a value, and reports whether it was not in that already.
func (gs *groups) assign(t *groupTable, index uint32, value uint64) (changed bool) {
	if int(index) >= len(t.byIndex) {
		t.byIndex = extend(t.byIndex, int(index)+1)
	}
	if old := t.byIndex[index]; old != 0 && gs.all[old].value == value {
		return false
	}
	gs.leave(t, index)
	number := t.byValue[value]
	if number == 0 {
		number = gs.takeNumber()
		t.byValue[value], gs.all[number].value = number, value
	}
	t.byIndex[index] = number
	gs.all[number].members.set(index, true)
	return true
}

func (gs *groups) takeNumber() uint32 {
	if len(gs.unused) == 0 {
		gs.all = append(gs.all, group{})
		return uint32(len(gs.all) - 1)
	}
	number := gs.unused[len(gs.unused)-1]
	gs.unused = gs.unused[:len(gs.unused)-1]
	return number
}

// leave takes an entity out of its group, if it has one.
func (gs *groups) leave(t *groupTable, index uint32) {
	number := t.byIndex[index]
	if number == 0 {
		return
	}
	t.byIndex[index] = 0
	g := &gs.all[number]
	g.members.set(index, false)
	if len(g.members) == 0 {
		delete(t.byValue, g.value)
		gs.unused = append(gs.unused, number)
	}
}

func (gs *groups) noteArrival(t *groupTable, index uint32) {
	number := t.byIndex[index]
	if len(gs.all[number].arrived) == 0 {
		gs.withArrived = append(gs.withArrived, number)
	}
	gs.all[number].arrived.set(index, true)
}

func (gs *groups) forgetArrivals() {
	for _, number := range gs.withArrived {
		gs.all[number].arrived = gs.all[number].arrived[:0]
	}
	gs.withArrived = gs.withArrived[:0]
}

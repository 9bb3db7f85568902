package clientworld

import (
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/internal/snapshot"
)

// Events holds the game's callbacks, and the spawns and changes that they have yet to hear of.
type Events struct {
	OnSpawn, OnDespawn []func(*donburi.Entry)
	onChange           [][]func(*donburi.Entry) // by component index

	spawned []*replica
	changed []change
}

// change is one component of one entity that the server has changed, added or removed.
type change struct {
	replica   *replica
	component int
}

// Flush calls the callbacks for what has been spawned and changed.
func (ev *Events) Flush() {
	for i := 0; i < len(ev.spawned); i++ { // a callback may spawn more
		ev.spawned[i].announced = true
		callAll(ev.OnSpawn, ev.spawned[i])
	}
	for _, c := range ev.changed {
		c.replica.changes = c.replica.changes[:0]
		callAll(ev.onChange[c.component], c.replica)
	}
	clear(ev.spawned)
	clear(ev.changed)
	ev.spawned, ev.changed = ev.spawned[:0], ev.changed[:0]
}

// announceDespawn calls the callbacks for an entity that is about to go, if they have heard of it.
func (ev *Events) announceDespawn(r *replica) {
	if r.announced {
		r.announced = false
		callAll(ev.OnDespawn, r)
	}
}

// callAll stops early if a callback removes the entity.
func callAll(callbacks []func(*donburi.Entry), r *replica) {
	for i := 0; i < len(callbacks) && r.entry != nil; i++ {
		r.reveal()
		callbacks[i](r.liveEntry())
	}
}

func (ev *Events) watches(c *plan.Component) bool { return len(ev.onChange[c.Index]) > 0 }

// findChanges compares an entity's next row, which is in its present shape, with the last.
func (ev *Events) findChanges(r *replica, oldShape *snapshot.Shape, oldRow, row delta.Row) {
	for i := range r.Shape.Members {
		member := &r.Shape.Members[i]
		if !ev.watches(member.Component) {
			continue
		}
		if old := oldShape.Find(member.Component); old == nil || differs(&r.world.Env, old, oldRow, member, row) {
			ev.addChange(r, member.Index)
		}
	}
	if oldShape == r.Shape {
		return
	}
	for i := range oldShape.Members {
		if old := &oldShape.Members[i]; ev.watches(old.Component) && r.Shape.Find(old.Component) == nil {
			ev.addChange(r, old.Index)
		}
	}
}

func (ev *Events) addChange(r *replica, component int) {
	if !slices.Contains(r.changes, component) {
		r.changes = append(r.changes, component)
		ev.changed = append(ev.changed, change{r, component})
	}
}

// differs reports whether the server has sent another value. Two roles' values are compared as an observer would get them.
func differs(env *schema.Env, old *plan.Member, oldRow delta.Row, member *plan.Member, row delta.Row) bool {
	switch {
	case old.Usage > plan.OwnerWritten || member.Usage > plan.OwnerWritten: // the row holds no value
		return false
	case old.Schema == member.Schema:
		overruled := member.Usage == plan.OwnerWritten && oldRow.Lanes[old.StampLane] != row.Lanes[member.StampLane]
		return overruled || !old.RowIn(oldRow).Equal(member.RowIn(row))
	}
	asObserved := func(m *plan.Member, from delta.Row) delta.Row {
		value, to := m.NewValue(), member.ToObservers.NewRow()
		m.Schema.Apply(env, value, m.RowIn(from))
		member.ToObservers.Capture(env, value, to)
		return to
	}
	return !asObserved(old, oldRow).Equal(asObserved(member, row))
}

package clientworld

import (
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/internal/snapshot"
)

// Events are the game's callbacks, and what they have yet to hear.
type Events struct {
	OnSpawn, OnDespawn []func(*donburi.Entry)
	OnChange           [][]func(*donburi.Entry) // by component; add to it with Watch

	spawned []*replica
	changed []change
}

type change struct {
	replica   *replica
	component int
}

// Watch adds a callback for a component's changes.
func (m *World) Watch(c *plan.Component, f func(*donburi.Entry)) {
	m.OnChange[c.Index] = append(m.OnChange[c.Index], f)
	for _, s := range m.slots {
		if s.replica != nil {
			m.classify(s.replica)
		}
	}
}

// noteChanges compares an entity's next row, in its present shape, with the last.
func (m *World) noteChanges(r *replica, old *snapshot.Shape, oldRow, row delta.Row) {
	if old == nil {
		return
	}
	for i := range r.Shape.Members {
		member := &r.Shape.Members[i]
		if len(m.OnChange[member.Index]) == 0 {
			continue
		}
		was := old.Find(member.Component)
		if was == nil || m.differs(was, oldRow, member, row) {
			m.noteChange(r, member.Index)
		}
	}
	for i := 0; old != r.Shape && i < len(old.Members); i++ {
		if was := &old.Members[i]; len(m.OnChange[was.Index]) > 0 && r.Shape.Find(was.Component) == nil {
			m.noteChange(r, was.Index)
		}
	}
}

// differs reports whether the server has sent another value. Two roles' values are compared as an observer would get them.
func (m *World) differs(was *plan.Member, oldRow delta.Row, is *plan.Member, row delta.Row) bool {
	switch {
	case was.Usage > plan.OwnerWritten || is.Usage > plan.OwnerWritten:
		return false
	case was.Schema == is.Schema:
		overruled := is.Usage == plan.OwnerWritten && oldRow.Lanes[was.StampLane] != row.Lanes[is.StampLane]
		return overruled || !was.RowIn(oldRow).Equal(is.RowIn(row))
	}
	observed := func(member *plan.Member, from delta.Row) delta.Row {
		value, to := member.NewValue(), is.ToObservers.NewRow()
		member.Schema.Apply(&m.Env, value, member.RowIn(from))
		is.ToObservers.Capture(&m.Env, value, to)
		return to
	}
	return !observed(was, oldRow).Equal(observed(is, row))
}

func (m *World) noteChange(r *replica, component int) {
	if !slices.Contains(r.changes, component) {
		r.changes, m.changed = append(r.changes, component), append(m.changed, change{r, component})
	}
}

func (r *replica) tell(callbacks []func(*donburi.Entry)) {
	for i := 0; i < len(callbacks) && r.entry != nil; i++ {
		if r.subject != nil {
			r.subject.Reveal()
		}
		callbacks[i](r.live())
	}
}

// Announce calls the callbacks for what has been spawned and changed.
func (m *World) Announce() {
	for i := 0; i < len(m.spawned); i++ {
		m.spawned[i].announced = true
		m.spawned[i].tell(m.OnSpawn)
	}
	for _, c := range m.changed {
		c.replica.changes = c.replica.changes[:0]
		c.replica.tell(m.OnChange[c.component])
	}
	clear(m.spawned)
	clear(m.changed)
	m.spawned, m.changed = m.spawned[:0], m.changed[:0]
}

// despawning calls the callbacks for an entity that is about to go, if they have heard of it.
func (m *World) despawning(r *replica) {
	if r.announced {
		r.announced = false
		r.tell(m.OnDespawn)
	}
}

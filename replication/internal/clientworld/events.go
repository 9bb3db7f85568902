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
// Each call is counted before it is made, so after a callback has panicked, the next Flush goes on with the one after it.
type Events struct {
	OnSpawn    []func(*donburi.Entry)
	OnDespawn  []func(*donburi.Entry, Reason)
	onChange   [][]func(*donburi.Entry) // by component index
	watchesAny bool                     // onChange has any

	spawned, changed eventQueue
}

// event is an entity that has been spawned, or a component of one that the server has changed, added or removed.
type event struct {
	replica   *replica
	component int // of a change
	called    int // how many callbacks have heard of it
}

// eventQueue is events in the order in which they happened. Callbacks may add to it.
type eventQueue struct {
	events []event
	done   int // how many of them every callback has heard of
}

// front returns the first event that is not done, until the queue next changes. If there is none, it empties the queue and returns nil.
func (q *eventQueue) front() *event {
	if q.done < len(q.events) {
		return &q.events[q.done]
	}
	clear(q.events)
	q.events, q.done = q.events[:0], 0
	return nil
}

// callNext calls the next callback for the front event. The event is done once none is left, or its entity has gone.
func (q *eventQueue) callNext(callbacks []func(*donburi.Entry)) {
	e := &q.events[q.done]
	if e.called == len(callbacks) || e.replica.entry == nil {
		q.done++
		return
	}
	callback := callbacks[e.called]
	e.called++
	e.replica.reveal()
	callback(e.replica.liveEntry())
}

// Flush calls the callbacks for what has been spawned and changed.
func (ev *Events) Flush() {
	for e := ev.spawned.front(); e != nil; e = ev.spawned.front() {
		e.replica.announced = true
		ev.spawned.callNext(ev.OnSpawn)
	}
	for e := ev.changed.front(); e != nil; e = ev.changed.front() {
		if e.called == 0 {
			e.replica.changes = slices.DeleteFunc(e.replica.changes, func(component int) bool { return component == e.component })
		}
		ev.changed.callNext(ev.onChange[e.component])
	}
}

// announceDespawn calls the remaining callbacks for an entity that is about to go, if they have heard of it.
func (ev *Events) announceDespawn(r *replica) {
	for r.announced && r.despawnCalls < len(ev.OnDespawn) && r.entry != nil {
		callback := ev.OnDespawn[r.despawnCalls]
		r.despawnCalls++
		callback(r.liveEntry(), r.reason)
	}
}

func (ev *Events) addSpawn(r *replica) {
	ev.spawned.events = append(ev.spawned.events, event{replica: r})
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
		ev.changed.events = append(ev.changed.events, event{replica: r, component: component})
	}
}

// differs reports whether the server has sent another value. Two roles' values are compared as an observer would get them.
func differs(env *schema.Env, old *plan.Member, oldRow delta.Row, member *plan.Member, row delta.Row) bool {
	switch {
	case old.Usage > plan.OwnerWritten || member.Usage > plan.OwnerWritten: // the row holds no value
		return false
	case old.Schema == member.Schema && member.Schema.IsBridged(): // a later version's server may have changed only what this one lacks
		oldPart, part := old.RowIn(oldRow), member.RowIn(row)
		return !oldPart.Equal(part) && !recapture(env, old, oldRow, old.Schema).Equal(recapture(env, member, row, old.Schema))
	case old.Schema == member.Schema:
		overruled := member.Usage == plan.OwnerWritten && oldRow.Lanes[old.StampLane] != row.Lanes[member.StampLane]
		return overruled || !old.RowIn(oldRow).Equal(member.RowIn(row))
	}
	return !recapture(env, old, oldRow, member.ToObservers).Equal(recapture(env, member, row, member.ToObservers))
}

// recapture returns a member's value in a row, as some schema captures it.
func recapture(env *schema.Env, m *plan.Member, from delta.Row, as *schema.Schema) delta.Row {
	value, to := m.NewValue(), as.NewRow()
	m.Schema.Apply(env, value, m.RowIn(from))
	as.Capture(env, value, to)
	return to
}

package clientworld

import (
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/internal/control"
	"github.com/oyako-net/oyako/replication/internal/message"
)

// inStep reports whether an entity comes and goes with the shown past, rather than at once.
func (r *replica) inStep() bool {
	s := r.Shape
	return s != nil && s.Interpolated && s.Role == plan.Observer && !s.Predicted && !r.meta.Interacting && !s.Members[0].Resource
}

// Arrive puts into the world the entities whose time has come.
func (m *World) Arrive(past float64) {
	var due []*replica
	m.arriving = slices.DeleteFunc(m.arriving, func(r *replica) bool {
		waits := !r.gone && r.inStep() && r.appearAt > past
		if !waits && !r.gone {
			due = append(due, r)
		}
		return !waits
	})
	// All of them exist before any gets its values, which may refer to the others.
	for _, r := range due {
		m.create(r)
	}
	for _, r := range due {
		for i := 0; i < len(r.Shape.Members) && r.entry != nil; i++ {
			if member := &r.Shape.Members[i]; member.Usage == plan.InitialOnly {
				m.applyOnce(r, member, r.initial)
			}
		}
		if r.entry != nil {
			m.install(r, nil)
		}
	}
	m.resolve()
}

// leave notes that an entity has gone from the server's view for this client.
func (m *World) leave(r *replica, tick float64) {
	if !r.isLeaving {
		r.isLeaving, r.vanishAt, r.plain = true, tick, nil
		m.leaving = append(m.leaving, r)
	}
}

// Farewell is leave for an entity that is gone for good, ahead of its removal in a snapshot.
func (m *World) Farewell(id uint32, tick int64) {
	if r := m.find(id); r != nil && r.ID == id {
		m.leave(r, float64(tick))
		m.slot(id).dead = id
	}
}

// Haunt shows an entity that has gone, for as long as it lived, unless this client has seen it.
func (m *World) Haunt(g *control.ShortLived, past float64) error {
	e, err := m.Shapes.ReadFullEntity(g.Entity)
	if err != nil || m.slot(e.ID).seen.has(e.ID) {
		return err
	}
	if m.slot(e.ID).dead = e.ID; e.Owner == m.site.Self {
		e.Owner = 0 // it is in an observer's shape
	}
	r := m.newReplica(past)
	m.reshape(r, e.Header, e.Row, e.Initial, int64(past))
	m.leave(r, past+float64(min(max(g.Ticks, 1), m.site.MaxPredictionTicks())))
	r.lingers = true
	return nil
}

// Depart removes the entities whose time is up, and that are owed no message.
func (m *World) Depart(past float64, owed func(id uint32) bool) {
	for i := 0; i < len(m.leaving); i++ {
		r := m.leaving[i]
		waits := (r.inStep() || r.lingers) && r.vanishAt > past || owed(r.ID)
		if r.isLeaving && !waits {
			m.vanish(r)
		}
	}
	m.leaving = slices.DeleteFunc(m.leaving, func(r *replica) bool { return r.gone || !r.isLeaving })
	m.resolve()
}

// vanish removes an entity for good.
func (m *World) vanish(r *replica) {
	if r.gone {
		return
	}
	m.unpredict(r)
	if e := r.entry; e != nil && r.isResource() {
		r.meta.ID = 0
	} else if e != nil {
		m.despawning(r)
		if r.entry != nil {
			r.removing = true
			e.World.Remove(r.entity)
		}
	}
	m.detach(r)
	m.forget(r)
}

func (r *replica) isResource() bool {
	return r.Shape != nil && len(r.Shape.Members) == 1 && r.Shape.Members[0].Resource
}

// detach lets go of an entry.
func (m *World) detach(r *replica) {
	if r.subject != nil {
		r.subject.Drop()
	}
	for _, w := range r.writes {
		w.end()
	}
	if r.actor != nil {
		r.actor.Unbind()
	}
	r.entry, r.subject, r.writes, r.plain, r.meta.PendingDespawn, m.reshaped = nil, nil, nil, nil, false, true
}

func (m *World) forget(r *replica) {
	r.gone = true
	if index := int(plan.Index(r.ID)); index < len(m.slots) && m.slots[index].replica == r {
		m.slots[index].replica = nil
	}
	if m.keyed[r.meta.SpawnKey] == r {
		delete(m.keyed, r.meta.SpawnKey)
	}
	delete(m.aliases, r.alias)
}

// removed hears of every removal from the world. If the game removes an entity that is not its to remove, it comes back.
// A world never forgets a callback, so this one holds no mirror.
func removed(w donburi.World, e donburi.Entity) {
	meta := plan.MetaOf(w.Entry(e))
	if meta == nil {
		return
	}
	r, ok := meta.State.(*replica)
	if !ok || r.entry == nil || r.removing {
		return
	}
	m := r.mirror
	m.detach(r)
	switch {
	case r.isClaim():
		m.dismiss(r)
		m.forget(r)
	case r.Shape == nil || r.isLeaving:
		m.forget(r)
	default:
		m.arriving = append(m.arriving, r)
	}
}

// Ready reports whether a letter's entities are in the world or known to have gone, and its time has come.
func (m *World) Ready(l *message.Envelope, past float64) bool {
	for _, id := range l.Awaited {
		switch r := m.find(id); {
		case r == nil:
			if l.Snapshot >= m.Receiver.LevelStart() && m.slot(id).heard < l.Snapshot && m.slot(id).dead != id {
				return false
			}
		case r.entry == nil, id == l.Target && r.inStep() && float64(l.Tick) > past:
			return false
		}
	}
	return true
}

// Addressee returns a letter's target with all its components, even if its despawn has been predicted.
func (m *World) Addressee(id uint32) (*donburi.Entry, bool) {
	if r := m.find(id); r != nil && r.subject != nil {
		r.subject.Reveal()
	}
	return m.Entry(id)
}

package clientworld

import (
	"slices"

	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/internal/systems/deadreckon"
	"github.com/oyako-net/oyako/internal/systems/interp"
	"github.com/oyako-net/oyako/replication/internal/snapshot"
)

// Commit takes in the batch that the receiver has just read.
func (m *World) Commit() {
	m.Receiver.Commit()
	b := &m.Receiver.Batch
	tick := m.site.TickOf(b.Snapshot)
	m.takeRuns(b, tick)
	for i := range b.Records {
		m.take(b, &b.Records[i], tick)
	}
}

// take deals with any record.
func (m *World) take(b *snapshot.Batch, rec *snapshot.Record, tick int64) {
	s := m.slot(rec.Index)
	r := s.replica
	switch s.heard = max(s.heard, b.Snapshot); {
	case rec.Ignored || rec.Shape != nil && rec.ID == s.dead:
	case rec.Shape == nil:
		if r != nil {
			m.leave(r, float64(tick))
		}
	case rec.New:
		m.introduce(rec.Header, b.Row(rec), b.Initial(rec), tick)
	case r == nil || r.Header != rec.Header:
	case !rec.Late:
		m.update(r, b.Row(rec), tick, m.site.TickOf(rec.UnchangedAt))
	case r.actor != nil && !r.Shape.DeadReckoned && tick < r.tick:
		r.actor.AddSample(interp.Sample{Layout: &r.Shape.Layout, Row: b.Row(rec), Tick: float64(tick)}, 0)
	}
}

func clone(row delta.Row) delta.Row {
	return delta.Row{Lanes: slices.Clone(row.Lanes), Blobs: slices.Clone(row.Blobs)}
}

// padded is clone with room for the padding. A short row lies inside its core, which saves a cache miss.
func (r *replica) padded(row delta.Row, shape *snapshot.Shape) delta.Row {
	lanes := r.short[:]
	if clear(lanes); shape.Format.Vectors() > 1 {
		lanes = make([]uint32, shape.Format.Stride())
	}
	r.lanes = delta.VectorAt(lanes)
	return delta.Row{Lanes: append(lanes[:0], row.Lanes...), Blobs: slices.Clone(row.Blobs)}
}

// introduce deals with an entity that is new, or has a new owner, components or place.
func (m *World) introduce(h snapshot.Header, row, initial delta.Row, tick int64) {
	s := m.slot(h.ID)
	if s.replica != nil && s.replica.ID != h.ID {
		m.leave(s.replica, float64(tick))
		s.replica = nil
	}
	if s.seen.add(h.ID); m.wasDismissed(h.SpawnKey) {
		s.dead = h.ID
		return
	}
	if s.replica == nil {
		s.replica = m.confirm(h.SpawnKey)
	}
	if s.replica == nil {
		s.replica = m.newReplica(float64(tick))
	}
	m.reshape(s.replica, h, row, initial, tick)
}

func (m *World) newReplica(appearAt float64) *replica {
	r := &replica{core: new(core), mirror: m, appearAt: appearAt}
	r.meta = &plan.Meta{Instance: m.site, State: r}
	m.arriving = append(m.arriving, r)
	return r
}

func (m *World) reshape(r *replica, h snapshot.Header, row, initial delta.Row, tick int64) {
	old, oldRow := r.Header, clone(r.row)
	jump := old.Shape != nil && (old.Teleports != h.Teleports || r.isLeaving)
	r.Header, r.row, r.initial, r.isLeaving, r.warped = h, r.padded(row, h.Shape), clone(initial), false, r.warped || jump
	if r.entry == nil {
		r.meta.FirstTick = tick
	}
	if r.meta.Kind != nil && r.entry != nil && (r.meta.Owner != h.Owner || r.meta.Kind != h.Shape.Kind) {
		m.undress(r, h.Shape)
	}
	r.meta.ID, r.meta.Owner, r.meta.Kind, r.meta.Interpolated = h.ID, h.Owner, h.Shape.Kind, h.Shape.Interpolated
	if r.meta.SpawnKey == 0 {
		r.meta.SpawnKey = h.SpawnKey
	}
	if fresh := old.Shape == nil && r.alias == 0; h.Shape.Role == plan.Owner && (fresh || !slices.Contains(m.own, r)) {
		m.own = enlist(m.own, r)
	}
	if h.Shape.HasReferences && (old.Shape == nil || !old.Shape.HasReferences && !slices.Contains(m.referring, r)) {
		m.referring = append(m.referring, r)
	}
	if h.Shape.DeadReckoned {
		r.anchors, r.shadows = clone(row), make([]*deadreckon.DeadReckoner, len(h.Shape.Members))
		if old.Shape == nil || !old.Shape.DeadReckoned && !slices.Contains(m.reckoning, r) {
			m.reckoning = append(m.reckoning, r)
		}
		m.runForward(r, r.row, max(tick, r.tick))
	}
	if r.tick = max(tick, r.tick); h.Shape.Smoothed && r.actor == nil {
		r.actor = m.Stage.NewEntity()
	}
	if r.actor != nil {
		r.actor.AddSample(interp.Sample{Layout: &h.Shape.Layout, Row: r.row, Tick: float64(r.tick), Teleported: jump}, 0)
	}
	if r.entry != nil {
		m.noteChanges(r, old.Shape, oldRow, r.row)
		m.install(r, old.Shape)
	}
}

// update deals with a newer row in the same shape.
func (m *World) update(r *replica, row delta.Row, tick, rested int64) {
	if tick = max(tick, r.tick); r.Shape.DeadReckoned {
		r.anchors.Set(row)
		m.scratch = delta.Row{Lanes: append(m.scratch.Lanes[:0], row.Lanes...), Blobs: append(m.scratch.Blobs[:0], row.Blobs...)}
		row, rested = m.scratch, 0
		m.runForward(r, row, tick)
	}
	changed := !row.Equal(r.row)
	if changed && r.entry != nil {
		m.noteChanges(r, r.Shape, r.row, row)
	}
	r.row.Set(row)
	if r.tick = tick; r.actor != nil {
		r.actor.AddSample(interp.Sample{Layout: &r.Shape.Layout, Row: r.row, Tick: float64(tick)}, float64(rested))
	}
	if r.entry == nil {
		return
	}
	if changed {
		m.apply(r, true)
		m.takeEpochs(r)
	}
	if r.subject != nil {
		r.subject.Confirm(tick, &r.Shape.Layout, r.row)
	}
}

// runForward replaces the anchors in a row with the values at a tick.
func (m *World) runForward(r *replica, row delta.Row, tick int64) {
	for i := range r.Shape.Members {
		if member := &r.Shape.Members[i]; member.Simulate != nil {
			if r.shadows[i] == nil {
				r.shadows[i] = deadreckon.New(m.site.Plan, &m.Env, member.ComponentSpec)
			}
			r.shadows[i].RunForward(member, row, tick)
		}
	}
}

// reckon gives each simulated entity the record that the server has had no need to send.
func (m *World) reckon(newest, settled int64) {
	m.reckoning = slices.DeleteFunc(m.reckoning, func(r *replica) bool { return r.gone || !r.Shape.DeadReckoned })
	for _, r := range m.reckoning {
		// A prediction is checked only against what is certain; what is merely shown cannot wait for that.
		tick := newest
		if r.Shape.Predicted {
			tick = settled
		}
		if r.isLeaving {
			tick = min(tick, int64(r.vanishAt))
		}
		if tick > r.tick {
			m.update(r, r.anchors, tick, 0)
		}
	}
}

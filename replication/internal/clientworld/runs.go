package clientworld

import (
	"math/bits"
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/ecs/column"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/internal/systems/interp"
	"github.com/oyako-net/oyako/replication/internal/snapshot"
)

// core is all of a replica that a plain record needs. Made apart from the rest, cores lie densely.
type core struct {
	entry     *donburi.Entry  // nil until it appears, and once it has gone
	archetype int             // as the mirror last left it, or -1
	plain     *snapshot.Shape // its own, if all that a record calls for is to be applied and shown
	tick      int64
	actor     *interp.EntityInterp
	lanes     *delta.Vector // of its row: short, unless they are more
	short     delta.Vector
}

// backlog is plain entities whose rows lie end to end in a batch, and have yet to be written into the world.
type backlog struct {
	column.Selection
	shape     *snapshot.Shape
	archetype int
	from, to  int                 // lanes of the batch
	cores     [delta.MaxRun]*core // of those that were added last
}

// takeRuns takes plain entities together, and the others one by one.
func (m *World) takeRuns(b *snapshot.Batch, tick int64) {
	for i := range b.Runs {
		run := &b.Runs[i]
		for members, at := run.Members, int(run.Lane); members != 0; {
			rest := m.gather(b, run, members, at)
			if rest == members {
				m.applyBacklog(b)
				m.take(b, new(run.Record(bits.TrailingZeros64(members), at)), tick)
				rest &= rest - 1
			} else {
				m.keepRows(run, m.backlog.cores[:bits.OnesCount64(members&^rest)], delta.VectorAt(b.Rows.Lanes[at:]), tick)
			}
			members, at = rest, at+bits.OnesCount64(members&^rest)*run.Shape.Format.Stride()
		}
	}
	m.applyBacklog(b)
}

// gather adds the first members to the backlog, as long as they are plain and alike, and returns the others.
func (m *World) gather(b *snapshot.Batch, run *snapshot.Run, members uint64, at int) (rest uint64) {
	first, l := m.slots[run.Indices[bits.TrailingZeros64(members)%delta.MaxRun]].core, &m.backlog
	if first == nil || first.plain != run.Shape {
		return members
	}
	if l.Len() == 0 || l.shape != run.Shape || l.archetype != first.archetype || l.to != at || len(l.Room()) < delta.MaxRun {
		m.applyBacklog(b)
		l.shape, l.archetype, l.from = run.Shape, first.archetype, at
	}
	rest, found := l.find(m.slots, run.Indices, members)
	added := l.Add(found, l.archetype)
	if l.to = at + added*run.Shape.Format.Stride(); added < found { // the game has changed what components an entity has
		for rest = members; added > 0; added-- {
			rest &= rest - 1
		}
	}
	return rest
}

func (l *backlog) find(slots []slot, indices *[delta.MaxRun]uint32, members uint64) (rest uint64, found int) {
	entries := (*[delta.MaxRun]*donburi.Entry)(l.Room())
	for ; members != 0; members &= members - 1 {
		c := slots[indices[bits.TrailingZeros64(members)%delta.MaxRun]].core
		if c == nil || c.plain != l.shape || c.archetype != l.archetype {
			break
		}
		found &= delta.MaxRun - 1
		l.cores[found], entries[found] = c, c.entry
		found++
	}
	return members, found
}

// keepRows gives cores their rows, and those that are shown smoothly a sample.
func (m *World) keepRows(run *snapshot.Run, cores []*core, rows *delta.Vector, tick int64) {
	shape, groups, acts := run.Shape, run.Shape.Format.Vectors(), false
	for n, c := range cores {
		if c.tick, acts = tick, acts || c.actor != nil; groups == 1 {
			c.short.Set(rows.Next(n), 1)
		} else {
			c.lanes.Set(rows.Next(n*groups), groups)
		}
	}
	if !acts {
		return
	}
	rested := float64(m.site.TickOf(run.UnchangedAt))
	for _, c := range cores {
		if c.actor != nil {
			c.actor.AddSample(interp.Sample{Layout: &shape.Layout, Row: delta.Row{Lanes: c.lanes.Lanes(len(shape.Row.Lanes))}, Tick: float64(tick)}, rested)
			c.actor.MarkRestored()
		}
	}
}

// applyBacklog writes the backlog into the world, a field at a time.
func (m *World) applyBacklog(b *snapshot.Batch) {
	l := &m.backlog
	for i := 0; l.Len() > 0 && i < len(l.shape.Members); i++ {
		if member := &l.shape.Members[i]; member.Usage == plan.Received && len(member.Schema.Lanes()) > 0 {
			member.Schema.ApplyLanes(&m.Env, l.Read(member.Type), b.Rows.Lanes[l.from+member.Lane:], l.shape.Format.Stride())
		}
	}
	l.Reset()
}

// classify decides whether an entity's records may take the short way.
func (m *World) classify(r *replica) {
	s := r.Shape
	plain := s != nil && r.entry != nil && !r.isLeaving && r.subject == nil && !s.OwnerWrites && !s.DeadReckoned && len(s.Row.Blobs) == 0 &&
		!slices.ContainsFunc(s.Members, func(member plan.Member) bool { return member.OnApply != nil || len(m.OnChange[member.Index]) > 0 })
	if r.plain = nil; plain {
		r.plain, m.slot(r.ID).core = s, r.core
	}
}

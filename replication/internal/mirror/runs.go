package mirror

import (
	"math/bits"
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/delta"
	"github.com/oyako-net/oyako/internal/drive"
	"github.com/oyako-net/oyako/internal/plan"
	"github.com/oyako-net/oyako/replication/internal/snapshot"
)

// core is all of a replica that a plain record needs. Made apart from the rest, cores lie densely.
type core struct {
	entry     *donburi.Entry  // nil until it appears, and once it has gone
	archetype int             // as the mirror last left it, or -1
	plain     *snapshot.Shape // its own, if all that a record calls for is to be applied and shown
	tick      int64
	actor     drive.Actor
	lanes     *delta.Group // of its row: short, unless they are more
	short     delta.Group
}

// takeRun applies together the plain entities of a run whose rows lie end to end, and takes the others one by one.
func (m *Mirror) takeRun(b *snapshot.Batch, run *snapshot.Run, tick int64) {
	for members, at := run.Members, int(run.Lane); members != 0; {
		rest := m.gather(run, members)
		if rest == members {
			m.take(b, new(run.Record(bits.TrailingZeros64(members), at)), tick)
			rest &= rest - 1
		} else {
			m.applyRun(run, bits.OnesCount64(members&^rest), b.Rows.Lanes[at:], tick)
		}
		members, at = rest, at+bits.OnesCount64(members&^rest)*run.Shape.Format.Stride()
	}
}

// gather selects the first members, as long as they are plain and alike, and returns the others.
func (m *Mirror) gather(run *snapshot.Run, members uint64) (rest uint64) {
	slots, indices, shape, n := m.slots, run.Indices, run.Shape, 0
	first := slots[indices[bits.TrailingZeros64(members)%delta.MaxRun]].core
	for rest = members; rest != 0; rest &= rest - 1 {
		r := slots[indices[bits.TrailingZeros64(rest)%delta.MaxRun]].core
		if r == nil || r.plain != shape || r.archetype != first.archetype {
			break
		}
		n &= delta.MaxRun - 1
		m.gathered[n], m.run.Entries[n] = r, r.entry
		n++
	}
	if n > 0 {
		// The game may have changed what components an entity has.
		if selected := m.run.Select(n, first.archetype); selected < n {
			for rest = members; selected > 0; selected-- {
				rest &= rest - 1
			}
		}
	}
	return rest
}

// applyRun gives so many gathered entities their rows, and writes those into the world a field at a time.
func (m *Mirror) applyRun(run *snapshot.Run, count int, lanes []uint32, tick int64) {
	shape, rested, rows := run.Shape, float64(m.site.TickOf(run.Rested)), delta.GroupAt(lanes)
	groups, gathered, acts := shape.Format.Groups(), m.gathered[:count], false
	for n, r := range gathered {
		if r.tick, acts = tick, acts || r.actor != nil; groups == 1 {
			r.short.Set(rows.Next(n), 1)
		} else {
			r.lanes.Set(rows.Next(n*groups), groups)
		}
	}
	for i := 0; acts && i < count; i++ {
		if r := gathered[i]; r.actor != nil {
			r.actor.Take(drive.Sample{Layout: &shape.Layout, Row: delta.Row{Lanes: r.lanes.Lanes(len(shape.Row.Lanes))}, Tick: float64(tick)}, rested)
			r.actor.Replaced()
		}
	}
	for i := range shape.Members {
		if member := &shape.Members[i]; member.Use == plan.Shown && len(member.Schema.Lanes()) > 0 {
			member.Schema.ApplyLanes(&m.Env, m.run.Read(member.Type), lanes[member.Lane:], shape.Format.Stride())
		}
	}
}

// classify decides whether an entity's records may take the short way.
func (m *Mirror) classify(r *replica) {
	s := r.Shape
	plain := s != nil && r.entry != nil && !r.isLeaving && r.subject == nil && !s.Writes && !s.Reckons && len(s.Row.Blobs) == 0 &&
		!slices.ContainsFunc(s.Members, func(member plan.Member) bool { return member.Applied != nil || len(m.OnChange[member.Index]) > 0 })
	if r.plain = nil; plain {
		r.plain, m.slot(r.ID).core = s, r.core
	}
}

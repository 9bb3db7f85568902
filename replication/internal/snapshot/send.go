package snapshot

import (
	"math/bits"

	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// Send writes the snapshot into the link's flush, as far as its budget goes: first the
// client's own entities, then the others, or as many of the most urgent as there is room for.
func (s *Sender) Send(c *Encoder) {
	s.coder, s.part, s.partial = c, 0, false
	s.reliable.update(s)
	s.open()
	wanted := 0
	for _, v := range s.groups {
		need := v.needs(s.store.now)
		s.send(v, plan.Owner, need&v.own)
		v.need = need &^ v.own
		wanted += bits.OnesCount64(v.need)
	}
	if room := max(1, int(float32(s.link.BudgetBits())/s.recordBits)); wanted > room {
		s.partial = true
		s.ration(room)
	}
	s.records, s.bits = 0, 0
	for _, v := range s.groups {
		s.send(v, plan.Observer, v.need)
	}
	if s.records > 0 {
		s.recordBits += (float32(s.bits)/float32(s.records) - s.recordBits) / 2
	}
	if s.w != nil {
		s.close(!s.partial)
	}
}

func (s *Sender) open() {
	if s.w, s.cursor = s.link.OpenDatagram(), (cursor{}); s.w != nil {
		s.w.Bool(true)
		s.w.Write(uint64(s.store.now), snapshotBits)
		s.w.Write(uint64(s.reliable.version), versionBits)
		s.w.Uint(uint64(s.part))
		s.part++
		s.headerBits += int64(s.w.Len())
	}
}

const trailerBits = 2

func (s *Sender) close(complete bool) {
	s.w.Bool(false)
	s.w.Bool(complete)
	s.link.SendDatagram()
}

func (s *Sender) send(v *group, role plan.Role, want uint64) {
	if want == 0 || s.w == nil {
		return
	}
	if gone := want &^ v.visible; gone != 0 {
		s.write(v, basis{removal: true}, gone, &s.coder.removals)
	}
	for want &= v.visible; want != 0 && s.w != nil; {
		b, members := v.choose(want, s.store.now, s.acked)
		want &^= members
		c := s.coder.records(v, recipe{role, b, s.reliable.tables}, members)
		for i := range ones(members & c.large) {
			s.reliable.ship(s, v, i)
			s.partial = true
		}
		s.write(v, b, members&^c.large, c)
	}
}

// write puts the members into as many segments and datagrams as they take.
func (s *Sender) write(v *group, b basis, members uint64, c *records) {
	for members != 0 && s.w != nil {
		before := s.w.Len()
		fit := s.fit(v, b, members, c)
		if fit != 0 {
			s.sent.Add(s.link.Seq(), segment{v, fit, s.store.now, b.removal})
			s.records, s.bits = s.records+bits.OnesCount64(fit), s.bits+s.w.Len()-before
			v.known |= fit
			v.calm(fit)
			if fit&v.parked != 0 {
				s.reliable.overtake(v, fit, s.store.now)
			}
		}
		if members &^= fit; members != 0 {
			s.close(false)
			s.open()
		}
	}
}

// fit writes a segment of as many of the first members as the datagram has room for, and returns those.
func (s *Sender) fit(v *group, b basis, members uint64, c *records) uint64 {
	before, cursor := s.w.Len(), s.cursor
	named := 0 // bits of each record's index
	if v.sparse != nil && b.age == 0 {
		named = indexBits
	}
	for members != 0 {
		s.cursor.write(s.w, v.number, b, c.roster.set(members))
		room := s.link.FreeBits() - trailerBits
		if room >= 0 && s.splice(v, b, members, c, room-named*bits.OnesCount64(members)) {
			break
		}
		s.w.Truncate(before)
		s.cursor = cursor
		members = c.fitting(members&^(1<<(bits.Len64(members)-1)), room, named)
	}
	return members
}

// splice writes the members' records, and reports false if they are more than room bits.
func (s *Sender) splice(v *group, b basis, members uint64, c *records, room int) bool {
	switch {
	case v.sparse == nil:
		return b.removal || c.spliceRuns(s.w, &s.coder.arena, members, room)
	case b.age > 0:
		return c.spliceEach(s.w, &s.coder.arena, members, room)
	case c.fitting(members, room, 0) != members:
		return false
	}
	for i := range ones(members) {
		v.writeIndex(s.w, i)
		s.w.Splice(&s.coder.arena, int(c.extents[i].from), int(c.extents[i].to))
	}
	return true
}

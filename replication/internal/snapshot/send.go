package snapshot

import (
	"math/bits"

	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// This file packs a snapshot's records into segments and datagrams, for one client.

// Send writes the snapshot into the link's flush, as far as its budget goes: first the
// client's own entities, then the others, or as many of them as fit, by priority.
func (s *Sender) Send(enc *Encoder) {
	s.encoder, s.part, s.partial = enc, 0, false
	s.reliable.update(s)
	s.openDatagram()
	wanted := 0
	for _, g := range s.groups {
		outdated := g.outdated(s.store.now)
		s.sendGroup(g, plan.Owner, outdated&g.owned)
		g.toSend = outdated &^ g.owned
		wanted += bits.OnesCount64(g.toSend)
	}
	if limit := max(1, int(float32(s.link.BudgetBits())/s.avgRecordBits)); wanted > limit {
		s.partial = true
		s.selectByPriority(limit)
	}
	s.recordsWritten, s.bitsWritten = 0, 0
	for _, g := range s.groups {
		s.sendGroup(g, plan.Observer, g.toSend)
	}
	if s.recordsWritten > 0 {
		s.avgRecordBits += (float32(s.bitsWritten)/float32(s.recordsWritten) - s.avgRecordBits) / 2
	}
	if s.w != nil {
		s.sendDatagram(!s.partial)
	}
}

// trailerBits is what sendDatagram adds to the state.
const trailerBits = 2

func (s *Sender) sendDatagram(complete bool) {
	s.w.Bool(false)
	s.w.Bool(complete)
	s.link.SendDatagram()
}

// sendGroup writes the removals among the wanted slots, and then the records, baseline by baseline.
func (s *Sender) sendGroup(g *group, role plan.Role, want uint64) {
	if want == 0 || s.w == nil {
		return
	}
	if gone := want &^ g.visible; gone != 0 {
		s.writeSegments(g, baselineRef{removal: true, despawned: true}, gone&^g.leftView, &s.encoder.removals)
		s.writeSegments(g, baselineRef{removal: true}, gone&g.leftView, &s.encoder.removals)
	}
	for want &= g.visible; want != 0 && s.w != nil; {
		ref, members := g.chooseBaseline(want, s.store.now, s.newestAcked)
		want &^= members
		set := s.encoder.records(g, recordKey{role, ref, s.reliable.tables}, members)
		for i := range setBits(members & set.oversize) {
			s.reliable.sendOversize(s, g, i)
			s.partial = true
		}
		s.writeSegments(g, ref, members&^set.oversize, set)
	}
}

// writeSegments puts the members into as many segments and datagrams as they take.
func (s *Sender) writeSegments(g *group, ref baselineRef, members uint64, set *recordSet) {
	for members != 0 && s.w != nil {
		before := s.w.Len()
		fit := s.writeSegment(g, ref, members, set)
		if fit != 0 {
			s.sentLog.Add(s.link.Seq(), sentSegment{g, fit, s.store.now, ref.removal})
			s.recordsWritten += bits.OnesCount64(fit)
			s.bitsWritten += s.w.Len() - before
			g.mayHave |= fit
			g.deferred &^= fit
			if fit&g.oversize != 0 {
				s.reliable.supersede(g, fit, s.store.now)
			}
		}
		members &^= fit
		if members != 0 {
			s.sendDatagram(false)
			s.openDatagram()
		}
	}
}

// writeSegment writes a segment of as many of the first members as fit the datagram, and returns those.
func (s *Sender) writeSegment(g *group, ref baselineRef, members uint64, set *recordSet) uint64 {
	before, cursor := s.w.Len(), s.cursor
	extraBits := 0 // for the entity's index before each record
	if g.sparse != nil && ref.age == 0 {
		extraBits = indexBits
	}
	for members != 0 {
		s.cursor.write(s.w, g.number, ref, set.members.set(members))
		maxBits := s.link.FreeBits() - trailerBits
		if maxBits >= 0 && s.splice(g, ref, members, set, maxBits-extraBits*bits.OnesCount64(members)) {
			break
		}
		s.w.Truncate(before)
		s.cursor = cursor
		members = set.prefixThatFits(members&^(1<<(bits.Len64(members)-1)), maxBits, extraBits)
	}
	return members
}

// splice copies the members' records, and reports false if they take more than maxBits.
func (s *Sender) splice(g *group, ref baselineRef, members uint64, set *recordSet, maxBits int) bool {
	switch {
	case g.sparse == nil:
		return ref.removal || set.spliceContiguous(s.w, &s.encoder.arena, members, maxBits)
	case ref.age > 0:
		return set.spliceEach(s.w, &s.encoder.arena, members, maxBits)
	case set.prefixThatFits(members, maxBits, 0) != members:
		return false
	}
	for i := range setBits(members) {
		g.writeIndex(s.w, i)
		s.w.Splice(&s.encoder.arena, int(set.extents[i].from), int(set.extents[i].to))
	}
	return true
}

package snapshot

import (
	"math/bits"

	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/internal/history"
)

// This file packs a snapshot's records into segments and datagrams, for one client.

// trailerBits is the most that sendDatagram adds to the state.
const trailerBits = 3

// Send writes the snapshot into the link's flush, as far as its budget goes: first the
// client's own entities, then those that all clients predict, then the others, or as many of them as fit, by priority.
func (s *Sender) Send(enc *Encoder) {
	s.encoder, s.part, s.partial, s.predictedComplete = enc, 0, false, false
	s.reliable.update(s)
	s.openDatagram()
	wanted := 0
	for _, p := range s.pages {
		wanted += s.sendOwned(p)
	}
	s.recordsWritten, s.bitsWritten = 0, 0
	if s.store.shapes.plan.PredictsOthers {
		wanted -= s.sendPredictedByAll(wanted)
	}
	if limit := s.recordsInBudget(); wanted > limit {
		s.partial = true
		s.sendByPriority(limit)
	} else {
		for _, p := range s.pages {
			s.sendPage(p)
		}
	}
	if s.recordsWritten > 0 {
		s.avgRecordBits += (float32(s.bitsWritten)/float32(s.recordsWritten) - s.avgRecordBits) / 2
	}
	if s.w != nil {
		s.sendDatagram(!s.partial)
	}
}

// recordsInBudget estimates how many more records this flush has room for. It is at least 1.
func (s *Sender) recordsInBudget() int {
	return max(1, int(float32(s.link.BudgetBits())/s.avgRecordBits))
}

// sendPredictedByAll sends the entities that the client predicts without owning them, out of so many that are to be sent, and
// returns how many. They are of use only all together, so if they would crowd out the others it sends none.
func (s *Sender) sendPredictedByAll(wanted int) (sent int) {
	for _, p := range s.pages {
		for w := range p.words {
			sent += bits.OnesCount64(p.words[w].toSend & p.words[w].byAll)
		}
	}
	limit := s.recordsInBudget()
	if sent > limit-min(wanted-sent, limit/4) {
		return 0
	}
	for _, p := range s.pages {
		want := s.encoder.want[:len(p.words)]
		for w := range want {
			want[w] = p.words[w].toSend & p.words[w].byAll
			p.words[w].toSend &^= want[w]
		}
		s.sendRemovals(p, wholePage(p.number), want)
		s.sendRecords(p, wholePage(p.number), plan.Observer, want, false)
	}
	s.predictedComplete = !s.partial
	return sent
}

func (s *Sender) sendDatagram(complete bool) {
	if !s.cursor.started {
		s.sentLog.add(sentSegment{seq: s.link.Seq(), snapshot: s.store.now}, nil)
	}
	s.w.Write(bit(complete)<<1, 2)
	if s.store.shapes.plan.PredictsOthers {
		s.w.Bool(s.predictedComplete)
	}
	s.link.SendDatagram()
}

func (s *Sender) nextDatagram() {
	s.sendDatagram(false)
	s.openDatagram()
}

// sendOwned sends the client's own entities in a page. It sets toSend to the others that need a record or a removal, and returns how many.
func (s *Sender) sendOwned(p *page) (others int) {
	owned, log := s.encoder.want[:len(p.words)], p.at(s.store.now)
	for w := range p.words {
		word := &p.words[w]
		outdated := word.visible&^log[w].held | word.predicted
		if gone := word.mayHave &^ word.visible; gone != 0 {
			outdated |= gone &^ word.removalDelayed
		}
		owned[w], word.toSend = outdated&word.owned, outdated&^word.owned
		others += bits.OnesCount64(word.toSend)
	}
	if !isEmpty(owned) {
		s.sendRecords(p, wholePage(p.number), plan.Owner, owned, false)
	}
	return others
}

// sendPage sends all of a page's toSend. A direct page goes in the sections that clients share.
func (s *Sender) sendPage(p *page) {
	sec := wholePage(p.number)
	if !p.isRoster() {
		sec.width = s.store.pages[p.number].sectionWidthAt(s.store.now)
	}
	for ; sec.first < len(p.words); sec.first += sec.width {
		want := s.encoder.want[:min(sec.width, len(p.words)-sec.first)]
		for w := range want {
			want[w] = p.words[sec.first+w].toSend
		}
		s.sendRemovals(p, sec, want)
		s.sendRecords(p, sec, plan.Observer, want, !p.isRoster())
	}
}

// sendRemovals sends, and takes out of want, the slots that are not visible.
func (s *Sender) sendRemovals(p *page, sec section, want []uint64) {
	words, gone := p.words[sec.first:][:len(want)], uint64(0)
	for w := range want {
		gone |= want[w] &^ words[w].visible
	}
	if gone == 0 {
		return
	}
	members := s.encoder.members[:len(want)]
	for _, despawned := range [...]bool{true, false} {
		for w := range want {
			forThisReason := words[w].leftView
			if despawned {
				forThisReason = ^forThisReason
			}
			members[w] = want[w] &^ words[w].visible & forThisReason
		}
		subtract(want, members)
		s.sendSegments(p, sec, recordKey{baseline: baselineRef{removal: true, despawned: despawned}}, members, nil)
	}
}

// sendRecords sends the wanted slots of a section, baseline by baseline. With share it may send others too, to use a shared segment.
func (s *Sender) sendRecords(p *page, sec section, role plan.Role, want []uint64, share bool) {
	enc := s.encoder
	usable, members := enc.usable[:len(want)], enc.members[:len(want)]
	// Starting at the newest ack gives most entities, and most clients, the same baseline.
	// Where the round trip is longer than maxAge, a row that has not changed since is still held.
	minAge := min(max(1, s.store.now-s.newestAcked), s.maxAge)
	for s.w != nil && !isEmpty(want) {
		key := recordKey{role: role, tables: s.reliable.tables}
		key.baseline, minAge = s.chooseBaseline(p, sec.first, want, usable, minAge)
		if key.baseline.age == 0 {
			key.withIndex = p.isRoster()
			s.sendSegments(p, sec, key, want, nil)
			return
		}
		if share && s.sendShared(p, sec, key, want, usable) && isEmpty(want) {
			return
		}
		share = false // a later baseline's shared segment could repeat a slot
		for w := range want {
			members[w] = want[w] & usable[w]
		}
		subtract(want, members)
		if s.store.shapes.hasBlobs {
			s.sendWithBlobs(p, sec, key, members)
		}
		s.sendSegments(p, sec, key, members, s.prediction(p, sec, key, usable, members))
	}
}

// sendWithBlobs sends, and takes out of members, those whose blobs have changed since the baseline.
func (s *Sender) sendWithBlobs(p *page, sec section, key recordKey, members []uint64) {
	h, changed := s.store.histories[key.role], s.encoder.withBlobs[:len(members)]
	baseline, _ := key.baseline.snapshots(s.store.now)
	clear(changed)
	for i := range p.formats {
		set := &p.formats[i]
		for w := 0; w < len(members) && set.format.whole != set.format.lanesOnly; w++ {
			candidates := members[w] & set.slots[sec.first+w]
			if !p.isRoster() {
				changed[w] |= h.BlobsChangedAfter(p.number*pageWords+sec.first+w, candidates, baseline)
				continue
			}
			for i := range history.SetBits(candidates) {
				index := p.indices[(sec.first+w)*blockSize+i]
				changed[w] |= bit(h.BlobsChangedAfter(int(index/blockSize), 1<<(index%blockSize), baseline) != 0) << i
			}
		}
	}
	subtract(members, changed)
	key.baseline.withBlobs = true
	s.sendSegments(p, sec, key, changed, nil)
}

// sendSegments puts the members into as many segments and datagrams as they take. It changes members.
func (s *Sender) sendSegments(p *page, sec section, key recordKey, members []uint64, predicted *memberPrediction) {
	for s.w != nil && !isEmpty(members) {
		// The order of the records depends on which members there are, so each segment asks anew.
		slots, records := s.encoder.recordsOf(p, sec, key, members)
		if s.encoder.foundOversize {
			s.sendOversize(p, sec, members, slots, records)
			continue
		}
		fit := s.encoder.fit[:len(members)]
		copy(fit, members)
		before := s.w.Len()
		count := s.writeSegment(sec, key.baseline, fit, predicted, slots, records)
		if count > 0 {
			s.noteSent(p, sec, key.baseline.removal, fit, count, s.w.Len()-before)
			subtract(members, fit)
		}
		if count < len(slots) {
			s.nextDatagram()
		}
	}
}

// sendOversize sends the records that are too large for a datagram, and takes them out of members.
func (s *Sender) sendOversize(p *page, sec section, members []uint64, slots []uint16, records []record) {
	for i, slot := range slots {
		if records[i] == oversize {
			s.reliable.sendOversize(s, p, sec.first*blockSize+int(slot))
			s.partial = true
			removeSlot(members, int(slot))
		}
	}
}

// writeSegment writes a segment with as many of the first records as fit the datagram. It returns
// how many, and takes the others out of members.
func (s *Sender) writeSegment(sec section, ref baselineRef, members []uint64, predicted *memberPrediction, slots []uint16, records []record) (count int) {
	before, cursor := s.w.Len(), s.cursor
	count = len(records)
	size := totalBits(records)
	for count > 0 {
		s.cursor.write(s.w, sec, ref)
		writeMembers(s.w, sec, ref, members, predicted)
		if isPadded(sec, count) {
			s.w.Align()
		}
		room := s.link.FreeBits() - trailerBits
		if size <= room {
			s.encoder.writeRecords(s.w, records[:count], size)
			break
		}
		s.w.Truncate(before)
		s.cursor = cursor
		minCount := 0
		if !cursor.started && count > 1 {
			minCount = 1 // any record fits an empty datagram, once the list of members has only it
		}
		for count > minCount && size > room {
			count--
			size -= recordBits(records[count])
			removeSlot(members, int(slots[count]))
		}
	}
	return count
}

// noteSent notes a segment that has just been written.
func (s *Sender) noteSent(p *page, sec section, removal bool, members []uint64, records, size int) {
	s.sentLog.add(sentSegment{seq: s.link.Seq(), snapshot: s.store.now, page: p, first: uint8(sec.first), removal: removal}, members)
	s.recordsWritten += records
	s.bitsWritten += size
	for w, sent := range members {
		word := &p.words[sec.first+w]
		word.noteSent(sent)
		if sent&word.oversize != 0 {
			s.reliable.supersede(p, sec.first+w, sent, s.store.now)
		}
	}
}

func (word *pageWord) noteSent(slots uint64) {
	word.mayHave |= slots
	word.unsent &^= slots
	word.deferred &^= slots
}

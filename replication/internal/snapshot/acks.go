package snapshot

// This file remembers what each datagram carried, and turns its ack into rows that the client holds.

// sentLog holds the segments of the datagrams that may still be acknowledged.
type sentLog struct {
	segments  []sentSegment // by ascending datagram
	members   []uint64      // those of each segment, end to end
	forgotten int           // how many of the first segments are no longer needed
}

// sentSegment is what is remembered of a segment.
type sentSegment struct {
	seq, snapshot int64
	page          *page // nil if the datagram had no segment
	from          int32 // where its members start in the log
	first, words  uint8 // which of the page's words those are
	removal       bool
}

func (l *sentLog) add(segment sentSegment, members []uint64) {
	segment.from, segment.words = int32(len(l.members)), uint8(len(members))
	l.segments = append(l.segments, segment)
	for _, word := range members {
		l.members = append(l.members, word)
	}
}

// forgetBefore drops the segments of older datagrams. It moves the others to the front once they are the fewer.
func (l *sentLog) forgetBefore(seq int64) {
	for l.forgotten < len(l.segments) && l.segments[l.forgotten].seq < seq {
		l.forgotten++
	}
	if 2*l.forgotten < len(l.segments) {
		return
	}
	from := int32(len(l.members))
	if l.forgotten < len(l.segments) {
		from = l.segments[l.forgotten].from
	}
	l.members = l.members[:copy(l.members, l.members[from:])]
	l.segments = l.segments[:copy(l.segments, l.segments[l.forgotten:])]
	l.forgotten = 0
	for i := range l.segments {
		l.segments[i].from -= from
	}
}

// takeAcks applies the acks that have come since the last snapshot.
func (s *Sender) takeAcks() {
	l := &s.sentLog
	awaited, i := l.segments[l.forgotten:], 0
	for _, seq := range s.acks { // they are nearly in order, so each search starts where the last has ended
		for i > 0 && awaited[i-1].seq >= seq {
			i--
		}
		for i < len(awaited) && awaited[i].seq < seq {
			i++
		}
		for ; i < len(awaited) && awaited[i].seq == seq; i++ {
			segment := &awaited[i]
			s.newestAcked = max(s.newestAcked, segment.snapshot)
			for w, members := range l.members[segment.from:][:segment.words] {
				if members != 0 {
					s.onAck(segment.page, int(segment.first)+w, members, segment.removal, segment.snapshot)
				}
			}
		}
	}
	s.acks = s.acks[:0]
	l.forgetBefore(s.link.OldestAwaited())
}

// onAck notes that the client has accepted the records or removals of some slots of one word.
func (s *Sender) onAck(p *page, w int, members uint64, removal bool, snapshot int64) {
	now, word := s.store.now, &p.words[w]
	tooOld := snapshot < s.loggedFrom()
	if tooOld {
		for i := range setBits(members) {
			if p.slots[w*blockSize+i].restartedAt > snapshot {
				members &^= 1 << i
			}
		}
	}
	for later := snapshot + 1; later <= p.lastRestart && !tooOld; later++ {
		members &^= p.at(later)[w].restarted
	}
	if removal {
		word.mayHave &^= members
		return
	}
	word.acked |= members
	if tooOld { // the round trip is longer than the log, so the ack helps only those that have not changed since
		for i := range setBits(members) {
			if slot := w*blockSize + i; s.store.histories[p.role(slot)].Last(int(p.index(slot))) > snapshot {
				members &^= 1 << i
			}
		}
		snapshot = s.loggedFrom()
	}
	p.at(snapshot)[w].held |= members
	for snapshot++; snapshot <= now; snapshot++ {
		log := &p.at(snapshot)[w]
		members &^= log.changed
		if members == 0 {
			break
		}
		log.held |= members
	}
}

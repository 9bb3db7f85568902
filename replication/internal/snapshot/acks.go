package snapshot

import "github.com/oyako-net/oyako/replication/internal/history"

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
	l.members = append(l.members, members...)
}

// mayHave reports false for a datagram that was sent after the last with any state.
func (l *sentLog) mayHave(seq int64) bool {
	return len(l.segments) > 0 && seq <= l.segments[len(l.segments)-1].seq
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
			if segment.page != nil {
				s.onAck(segment.page, int(segment.first), l.members[segment.from:][:segment.words], segment.removal, segment.snapshot)
			}
		}
	}
	s.acks = s.acks[:0]
	l.forgetBefore(s.link.OldestAwaited())
}

// onAck notes that the client has accepted the records or removals of some slots, from a page's word first on. It changes members.
func (s *Sender) onAck(p *page, first int, members []uint64, removal bool, snapshot int64) {
	words, tooOld := p.words[first:][:len(members)], snapshot < s.loggedFrom()
	if tooOld {
		p.keepIf(first, members, func(slot int) bool { return p.slots[slot].restartedAt <= snapshot })
	}
	for later := snapshot + 1; later <= p.lastRestart && !tooOld; later++ {
		for w, log := range p.at(later)[first:][:len(members)] {
			members[w] &^= log.restarted
		}
	}
	if removal {
		for w := range members {
			words[w].mayHave &^= members[w]
		}
		return
	}
	for w := range members {
		words[w].acked |= members[w]
	}
	if tooOld { // the round trip is longer than the log, so the ack helps only those that have not changed since
		sentAt := snapshot
		p.keepIf(first, members, func(slot int) bool { return s.store.histories[p.role(slot)].Last(int(p.index(slot))) <= sentAt })
		snapshot = s.loggedFrom()
	}
	p.noteHeld(first, members, snapshot, s.store.now)
}

// keepIf takes out of a set the slots that fail a test.
func (p *page) keepIf(first int, members []uint64, test func(slot int) bool) {
	for w := range members {
		for i := range history.SetBits(members[w]) {
			assignBit(&members[w], 1<<i, test((first+w)*blockSize+i))
		}
	}
}

// noteHeld notes that the client holds some slots' rows as of a snapshot, and so of later ones until they change. It changes members.
func (p *page) noteHeld(first int, members []uint64, snapshot, now int64) {
	logs := p.at(snapshot)[first:][:len(members)]
	for w := range members {
		logs[w].held |= members[w]
	}
	for left := ^uint64(0); snapshot < now && left != 0; {
		snapshot++
		logs, left = p.at(snapshot)[first:][:len(members)], 0
		for w := range members {
			members[w] &^= logs[w].changed
			logs[w].held |= members[w]
			left |= members[w]
		}
	}
}

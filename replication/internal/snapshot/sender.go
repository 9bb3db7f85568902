package snapshot

import (
	"math"
	"slices"

	"github.com/oyako-net/oyako/internal/codec/bitio"
	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/internal/link"
)

// This file has a Sender's state, and how it follows the store and the client's acks. Sending is in send.go.

// Sender sends one client the entities of a store that it sees. For each snapshot, call Advance, and
// then Send if it is to be sent.
type Sender struct {
	// Weight, if set, returns how fast an entity gains priority while the budget leaves it out.
	Weight func(index uint32) float32

	store *Store
	link  *link.Link
	peer  uint32

	view         []plan.VisibleMask
	groups       []*group // sorted by number; only those of which the client sees or has something
	formerGroups []*group // those before Reset, until the next Advance: a client's messages may still name their entities
	acks         []int64  // datagrams that have been acknowledged since the last Advance
	newestAcked  int64    // the newest snapshot of which the client has acknowledged a record
	sentLog      link.SentLog[sentSegment]
	reliable     reliableSender

	groupPool  slabPool[group]
	arraysPool slabPool[slotArrays]
	sparsePool slabPool[sparseGroup]

	avgRecordBits float32 // a moving average, to estimate how many records fit the budget

	// The datagram being filled.
	encoder *Encoder
	w       *bitio.Writer // nil when the budget is spent
	cursor  segmentCursor
	part    int
	partial bool // something that has changed is not in this snapshot's datagrams

	recordsWritten, bitsWritten int // for this snapshot

	headerBits int64
	prefetched uint64 // keeps the compiler from dropping prefetch

	staleFamilies []uint32 // the ids of the roots whose lists the client has yet to be sent
}

// HeaderBytes returns the bytes that have been sent ahead of the segments: versions, numbers and acks.
func (s *Sender) HeaderBytes() int64 { return s.headerBits / 8 }

// sentSegment is what is remembered of a segment until its datagram is acknowledged.
type sentSegment struct {
	group    *group
	members  uint64
	snapshot int64
	removal  bool
}

// NewSender returns the sender for the client with the given peer id. It takes over the link's OnAck.
func NewSender(store *Store, l *link.Link, peer uint32) *Sender {
	s := &Sender{store: store, link: l, peer: peer, newestAcked: math.MinInt32, avgRecordBits: 64, acks: make([]int64, 0, 16), groups: make([]*group, 0, 8)}
	s.reliable.tables = delta.DefaultTables
	// Acks wait for the next Advance, which has each group in the CPU cache anyway.
	l.OnAck = func(seq int64) {
		if len(s.groups) > 0 {
			s.acks = append(s.acks, seq)
		}
	}
	return s
}

func (s *Sender) onAck(seg sentSegment) {
	seg.group.onAck(seg.members, seg.removal, seg.snapshot, s.store.now)
	s.newestAcked = max(s.newestAcked, seg.snapshot)
}

// Reset forgets all that the client has. The client must forget it too.
func (s *Sender) Reset() {
	if len(s.groups) > 0 {
		s.formerGroups = s.groups
	}
	s.groups = nil
	s.groupPool, s.arraysPool, s.sparsePool = slabPool[group]{}, slabPool[slotArrays]{}, slabPool[sparseGroup]{}
	s.reliable.oversize, s.reliable.inFlight = nil, nil
}

// Advance takes in the store's new snapshot, and how the client's view has changed with
// it. While the client has anything, it must be called for every snapshot, sent or not.
func (s *Sender) Advance(view plan.ViewChange, enc *Encoder) {
	masks := s.applyView(view)
	s.formerGroups = nil
	s.prefetch()
	s.assignSlots(masks, enc)
	s.groups = slices.DeleteFunc(s.groups, func(g *group) bool {
		if restarted := g.advance(s.store.previous, s.store.now, s.peer); restarted&g.oversize != 0 {
			s.reliable.drop(g, restarted)
		}
		return s.freeSlots(g)
	})
	for _, seq := range s.acks {
		s.sentLog.Each(seq, s.onAck)
	}
	s.acks = s.acks[:0]
	s.sentLog.ForgetBefore(s.link.OldestAwaited())
}

// applyView returns the whole view after a change.
func (s *Sender) applyView(change plan.ViewChange) []plan.VisibleMask {
	if change.Whole {
		s.view = append(s.view[:0], change.Entered...)
		return s.view
	}
	find := func(block int) (int, bool) {
		return slices.BinarySearchFunc(s.view, block, func(m plan.VisibleMask, block int) int { return m.Block - block })
	}
	for _, left := range change.Left {
		if at, ok := find(left.Block); ok {
			s.view[at].Bits &^= left.Bits
			if s.view[at].Bits == 0 {
				s.view = slices.Delete(s.view, at, at+1)
			}
		}
	}
	for _, entered := range change.Entered {
		if at, ok := find(entered.Block); ok {
			s.view[at].Bits |= entered.Bits
		} else {
			s.view = slices.Insert(s.view, at, entered)
		}
	}
	return s.view
}

// prefetch reads what Advance and Send will need of each group. These loads are independent,
// so their cache misses overlap; left to the real work they would come one after another.
func (s *Sender) prefetch() {
	now, acked, sum := s.store.now, s.newestAcked, uint64(0)
	for _, g := range s.groups {
		sum += g.visible + uint64(g.number) + uint64(g.createdAt) + g.hasRow[ringIndex(now)] + g.hasRow[ringIndex(acked-pairSpan)]
	}
	s.prefetched = sum
}

// EntityStatus is what a client sees and has of an entity, as of the last Advance.
type EntityStatus struct {
	Visible bool
	MayHave bool // it may have the entity
	Acked   bool // it certainly has
}

// Status returns an entity's status for the client.
func (s *Sender) Status(id uint32) EntityStatus {
	groups := s.groups
	if s.formerGroups != nil {
		groups = s.formerGroups
	}
	g, slot := findSlot(groups, plan.Index(id))
	if g == nil || g.header(plan.Observer, slot).ID != id {
		return EntityStatus{}
	}
	bit := uint64(1) << slot
	if s.formerGroups != nil {
		return EntityStatus{MayHave: g.mayHave&bit != 0}
	}
	acked := uint64(0)
	for _, rows := range g.hasRow {
		acked |= rows
	}
	return EntityStatus{g.visible&bit != 0, g.mayHave&bit != 0, acked&bit != 0}
}

// EnsureMentioned ensures that some later snapshot tells the client of an entity, if only that it has gone.
func (s *Sender) EnsureMentioned(index uint32) {
	g, slot := findSlot(s.groups, index)
	if g == nil {
		g, slot = s.denseGroup(int(index/blockSize)), int(index%blockSize)
	}
	bit := uint64(1) << slot
	g.mayHave |= bit
	if g.visible&bit == 0 {
		g.restart(bit, s.store.now+1)
	}
}

// DelayRemoval holds back the removal of an entity, or lets it go ahead.
// The entity's index is not reused as long as this is called with keep at every snapshot.
func (s *Sender) DelayRemoval(index uint32, keep bool) {
	if g, slot := findSlot(s.groups, index); g != nil {
		g.removalDelayed &^= 1 << slot
		if keep {
			b, i := g.locate(slot)
			g.removalDelayed |= 1 << slot
			b.retained.Or(1 << i)
		}
	}
}

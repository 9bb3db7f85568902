package snapshot

import (
	"math"
	"slices"

	"github.com/oyako-net/oyako/internal/codec/bitio"
	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/internal/link"
)

// AllVisible appends the sights of a client that sees every entity.
func (s *Store) AllVisible(sights []plan.VisibleMask) []plan.VisibleMask {
	for _, b := range s.blocks {
		if b.live != 0 {
			sights = append(sights, plan.VisibleMask{Block: b.number, Bits: b.live})
		}
	}
	return sights
}

// Sender sends one client its view of a store.
type Sender struct {
	// Weight, if set, says how much an entity matters to the client.
	Weight func(index uint32) float32

	store *Store
	link  *link.Link
	self  uint32

	groups   []*group // by number: only those of which the client sees or has something
	acks     []int64  // datagrams that have been acknowledged since the last Advance
	acked    int64    // the newest snapshot of which it has acknowledged a record
	sent     link.SentLog[segment]
	reliable reliableSender

	spareViews   spares[group]
	spareDetails spares[details]
	spareGuests  spares[sparseGroup]

	recordBits float32 // what an entity has lately cost

	// The datagram being filled.
	coder   *Encoder
	w       *bitio.Writer // nil when the budget is spent
	cursor  cursor
	part    int
	partial bool // something that has changed is not in this snapshot's datagrams

	records, bits int // written for this snapshot

	headerBits int64
	prefetched uint64 // keeps the compiler from dropping prefetch
}

// HeaderBytes returns what has been sent ahead of the segments: versions, numbers and acks.
func (s *Sender) HeaderBytes() int64 { return s.headerBits / 8 }

// segment is what a datagram said about one view.
type segment struct {
	group    *group
	members  uint64
	snapshot int64
	removal  bool
}

// NewSender returns the sender for the client with the given peer id. It takes over the link's OnAck.
func NewSender(store *Store, l *link.Link, self uint32) *Sender {
	s := &Sender{store: store, link: l, self: self, acked: math.MinInt32, recordBits: 64, acks: make([]int64, 0, 16), groups: make([]*group, 0, 8)}
	s.reliable.tables = delta.DefaultTables
	// Acks wait for the next Advance, which has each view in the cache anyway.
	l.OnAck = func(seq int64) {
		if len(s.groups) > 0 {
			s.acks = append(s.acks, seq)
		}
	}
	return s
}

func (s *Sender) confirm(seg segment) {
	seg.group.confirm(seg.members, seg.removal, seg.snapshot, s.store.now)
	s.acked = max(s.acked, seg.snapshot)
}

// Reset forgets all that the client has. The client must forget it too.
func (s *Sender) Reset() {
	s.groups, s.spareViews, s.spareDetails, s.spareGuests = nil, spares[group]{}, spares[details]{}, spares[sparseGroup]{}
	s.reliable.reset()
}

// Advance takes in the store's new snapshot and what the client sees of it, in
// order of block. While the client has anything, it must be called for every snapshot, sent or not.
func (s *Sender) Advance(sights []plan.VisibleMask, c *Encoder) {
	s.prefetch()
	s.look(sights, c)
	s.groups = slices.DeleteFunc(s.groups, func(v *group) bool {
		if fresh := v.advance(s.store.last, s.store.now, s.self); fresh&v.parked != 0 {
			s.reliable.drop(v, fresh)
		}
		return s.vacate(v)
	})
	for _, seq := range s.acks {
		s.sent.Each(seq, s.confirm)
	}
	s.acks = s.acks[:0]
	s.sent.ForgetBefore(s.link.OldestAwaited())
}

// prefetch reads what Advance and Send will need of each view. These loads wait for nothing,
// so their cache misses overlap; left to the real work they would come one after another.
func (s *Sender) prefetch() {
	now, acked, sum := s.store.now, s.acked, uint64(0)
	for _, v := range s.groups {
		sum += v.visible + uint64(v.number) + uint64(v.born) + v.held[plane(now)] + v.held[plane(acked-pairSpan)]
	}
	s.prefetched = sum
}

// EntityStatus is how a client stands to an entity, as of the last Advance.
type EntityStatus struct {
	Visible bool
	MayHave bool // it may have the entity
	Acked   bool // it certainly has
}

// Status returns the client's standing to an entity.
func (s *Sender) Status(id uint32) EntityStatus {
	v, place := s.find(plan.Index(id))
	if v == nil || v.header(plan.Observer, place).ID != id {
		return EntityStatus{}
	}
	held := uint64(0)
	for _, plane := range v.held {
		held |= plane
	}
	bit := uint64(1) << place
	return EntityStatus{v.visible&bit != 0, v.known&bit != 0, held&bit != 0}
}

// EnsureMentioned ensures that some later snapshot tells the client of an entity, if only that it has gone.
func (s *Sender) EnsureMentioned(index uint32) {
	v, place := s.find(index)
	if v == nil {
		v, place = s.aligned(int(index/blockSize)), int(index%blockSize)
	}
	bit := uint64(1) << place
	if v.known |= bit; v.visible&bit == 0 {
		v.restart(bit, s.store.now+1)
	}
}

// DelayRemoval holds back the removal of an entity, or lets it go ahead. Its index is not reused while every snapshot keeps it.
func (s *Sender) DelayRemoval(index uint32, keep bool) {
	if v, place := s.find(index); v != nil {
		if v.kept &^= 1 << place; keep {
			b, i := v.home(place)
			v.kept |= 1 << place
			b.detained.Or(1 << i)
		}
	}
}

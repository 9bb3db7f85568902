package snapshot

import (
	"math"
	"slices"

	"github.com/oyako-net/oyako/internal/codec/bitio"
	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/internal/link"
)

// Everything appends the sights of a client that sees every entity.
func (s *Store) Everything(sights []plan.Sight) []plan.Sight {
	for _, b := range s.blocks {
		if b.live != 0 {
			sights = append(sights, plan.Sight{Block: b.number, Members: b.live})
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

	views   []*view // by number: only those of which the client sees or has something
	acks    []int64 // datagrams that have been acknowledged since the last Advance
	acked   int64   // the newest snapshot of which it has acknowledged a record
	ledger  link.Ledger[segment]
	courier courier

	spareViews   spares[view]
	spareDetails spares[details]
	spareGuests  spares[guests]

	recordBits float32 // what an entity has lately cost

	// The datagram being filled.
	coder   *Coder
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
	view     *view
	members  uint64
	snapshot int64
	removal  bool
}

// NewSender returns the sender for the client with the given peer id. It takes over the link's OnAck.
func NewSender(store *Store, l *link.Link, self uint32) *Sender {
	s := &Sender{store: store, link: l, self: self, acked: math.MinInt32, recordBits: 64, acks: make([]int64, 0, 16), views: make([]*view, 0, 8)}
	s.courier.book = delta.FirstBook
	// Acks wait for the next Advance, which has each view in the cache anyway.
	l.OnAck = func(seq int64) {
		if len(s.views) > 0 {
			s.acks = append(s.acks, seq)
		}
	}
	return s
}

func (s *Sender) confirm(seg segment) {
	seg.view.confirm(seg.members, seg.removal, seg.snapshot, s.store.now)
	s.acked = max(s.acked, seg.snapshot)
}

// Reset forgets all that the client has. The client must forget it too.
func (s *Sender) Reset() {
	s.views, s.spareViews, s.spareDetails, s.spareGuests = nil, spares[view]{}, spares[details]{}, spares[guests]{}
	s.courier.reset()
}

// Advance takes in the store's new snapshot and what the client sees of it, in
// order of block. While the client has anything, it must be called for every snapshot, sent or not.
func (s *Sender) Advance(sights []plan.Sight, c *Coder) {
	s.prefetch()
	s.look(sights, c)
	s.views = slices.DeleteFunc(s.views, func(v *view) bool {
		if fresh := v.advance(s.store.last, s.store.now, s.self); fresh&v.parked != 0 {
			s.courier.drop(v, fresh)
		}
		return s.vacate(v)
	})
	for _, seq := range s.acks {
		s.ledger.Each(seq, s.confirm)
	}
	s.acks = s.acks[:0]
	s.ledger.ForgetBefore(s.link.OldestAwaited())
}

// prefetch reads what Advance and Send will need of each view. These loads wait for nothing,
// so their cache misses overlap; left to the real work they would come one after another.
func (s *Sender) prefetch() {
	now, acked, sum := s.store.now, s.acked, uint64(0)
	for _, v := range s.views {
		sum += v.visible + uint64(v.number) + uint64(v.born) + v.held[plane(now)] + v.held[plane(acked-pairSpan)]
	}
	s.prefetched = sum
}

// Standing is how a client stands to an entity, as of the last Advance.
type Standing struct {
	Sees  bool
	Knows bool // it may have the entity
	Holds bool // it certainly has
}

// Standing returns the client's standing to an entity.
func (s *Sender) Standing(id uint32) Standing {
	v, place := s.find(plan.Index(id))
	if v == nil || v.header(plan.Observer, place).ID != id {
		return Standing{}
	}
	held := uint64(0)
	for _, plane := range v.held {
		held |= plane
	}
	bit := uint64(1) << place
	return Standing{v.visible&bit != 0, v.known&bit != 0, held&bit != 0}
}

// Promise ensures that some later snapshot tells the client of an entity, if only that it has gone.
func (s *Sender) Promise(index uint32) {
	v, place := s.find(index)
	if v == nil {
		v, place = s.aligned(int(index/blockSize)), int(index%blockSize)
	}
	bit := uint64(1) << place
	if v.known |= bit; v.visible&bit == 0 {
		v.restart(bit, s.store.now+1)
	}
}

// Keep holds back the removal of an entity, or lets it go ahead. Its index is not reused while every snapshot keeps it.
func (s *Sender) Keep(index uint32, keep bool) {
	if v, place := s.find(index); v != nil {
		if v.kept &^= 1 << place; keep {
			b, i := v.home(place)
			v.kept |= 1 << place
			b.detained.Or(1 << i)
		}
	}
}

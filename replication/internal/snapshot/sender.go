package snapshot

import (
	"math"
	"math/bits"
	"slices"

	"github.com/oyako-net/oyako/internal/bitio"
	"github.com/oyako-net/oyako/internal/plan"
	"github.com/oyako-net/oyako/replication/internal/link"
)

// Sight is which entities of one block a client may see.
type Sight struct {
	Block   int
	Members uint64
}

// See adds an entity to a list of sights, which it keeps in order if entities come in order.
func See(sights []Sight, index uint32) []Sight {
	if n := len(sights); n == 0 || sights[n-1].Block != int(index/blockSize) {
		sights = append(sights, Sight{Block: int(index / blockSize)})
	}
	sights[len(sights)-1].Members |= 1 << (index % blockSize)
	return sights
}

// Everything appends the sights of a client that sees every entity.
func (s *Store) Everything(sights []Sight) []Sight {
	for _, b := range s.blocks {
		if b.live != 0 {
			sights = append(sights, Sight{b.number, b.live})
		}
	}
	return sights
}

// Sender sends one client its view of a store.
type Sender struct {
	store *Store
	link  *link.Link
	self  uint32

	views, spare []*view // by block: only those of which the client sees or has something
	acked        int64   // the newest snapshot of which it has acknowledged a record
	ledger       link.Ledger[segment]
	courier      courier

	// The datagram being filled.
	w       *bitio.Writer // nil when the budget is spent
	cursor  cursor
	part    int
	partial bool // something that has changed is not in this snapshot's datagrams

	backlogged bool // a parcel had to wait

	headerBits int64
}

// HeaderBytes returns what has been sent ahead of the segments: versions, numbers and acks.
func (s *Sender) HeaderBytes() int64 { return s.headerBits / 8 }

// segment is what a datagram said about one block.
type segment struct {
	view     *view
	members  uint64
	snapshot int64
	removal  bool
}

// NewSender returns the sender for the client with the given peer id. It takes over the link's OnAck.
func NewSender(store *Store, l *link.Link, self uint32) *Sender {
	s := &Sender{store: store, link: l, self: self, acked: math.MinInt32}
	l.OnAck = func(seq int64) { s.ledger.Each(seq, s.confirm) }
	return s
}

func (s *Sender) confirm(seg segment) {
	seg.view.confirm(seg.members, seg.removal, seg.snapshot, s.store.now)
	s.acked = max(s.acked, seg.snapshot)
}

// Reset forgets all that the client has. The client must forget it too.
func (s *Sender) Reset() {
	s.views = nil
	s.courier.reset()
}

// Advance takes in the store's new snapshot and what the client sees of it, in
// order of block. It must be called for every snapshot, sent or not.
func (s *Sender) Advance(sights []Sight) {
	old := s.views
	s.views = s.spare[:0]
	for rest := old; len(rest) > 0 || len(sights) > 0; {
		var v *view
		if len(rest) > 0 && (len(sights) == 0 || rest[0].block.number <= sights[0].Block) {
			v, rest = rest[0], rest[1:]
		} else {
			v = &view{block: s.store.blocks[sights[0].Block]}
		}
		visible := uint64(0)
		if len(sights) > 0 && sights[0].Block == v.block.number {
			visible, sights = sights[0].Members, sights[1:]
		}
		if fresh := v.advance(s.store.now, visible, s.self); fresh&v.parked != 0 {
			s.courier.drop(v, fresh)
		}
		if v.visible|v.known != 0 {
			s.views = append(s.views, v)
		}
	}
	s.spare = old
}

func (s *Sender) find(index uint32) (int, bool) {
	return slices.BinarySearchFunc(s.views, int(index/blockSize), func(v *view, block int) int { return v.block.number - block })
}

// Standing is how a client stands to an entity, as of the last Advance.
type Standing struct {
	Sees  bool
	Knows bool // it may have the entity
	Holds bool // it certainly has
}

// Standing returns the client's standing to an entity.
func (s *Sender) Standing(id uint32) Standing {
	index := Index(id)
	at, ok := s.find(index)
	if !ok || s.views[at].block.ids[index%blockSize] != id {
		return Standing{}
	}
	v, held := s.views[at], uint64(0)
	for _, plane := range v.held {
		held |= plane
	}
	bit := uint64(1) << (index % blockSize)
	return Standing{v.visible&bit != 0, v.known&bit != 0, held&bit != 0}
}

// Promise ensures that some later snapshot tells the client of an entity, if only that it has gone.
func (s *Sender) Promise(index uint32) {
	at, ok := s.find(index)
	if !ok {
		s.views = slices.Insert(s.views, at, &view{block: s.store.blocks[index/blockSize]})
	}
	v, bit := s.views[at], uint64(1)<<(index%blockSize)
	if v.known |= bit; v.visible&bit == 0 {
		v.restart(bit, s.store.now+1)
	}
}

// Keep holds back the removal of an entity, or lets it go ahead.
func (s *Sender) Keep(index uint32, keep bool) {
	if at, ok := s.find(index); ok {
		v, bit := s.views[at], uint64(1)<<(index%blockSize)
		if v.kept &^= bit; keep {
			v.kept |= bit
			v.need &^= bit &^ v.visible
		}
	}
}

// Send writes the snapshot into the link's flush, as far as its budget goes. The
// client's own entities go first. The others take turns, so that none starves.
func (s *Sender) Send() {
	s.ledger.ForgetBefore(s.link.OldestSeq())
	s.courier.update(s)
	s.part, s.partial, s.backlogged = 0, false, false
	s.open()
	for _, v := range s.views {
		s.send(v, plan.Owner, v.need&v.own)
	}
	for _, v := range s.views {
		s.send(v, plan.Observer, v.need&^v.own&^v.served)
	}
	if s.w == nil {
		return
	}
	for _, v := range s.views {
		if !s.backlogged {
			v.served = 0
		}
	}
	for _, v := range s.views {
		s.send(v, plan.Observer, v.need)
	}
	if s.w != nil {
		s.close(!s.partial)
	}
}

func (s *Sender) open() {
	if s.w, s.cursor = s.link.Open(), (cursor{}); s.w != nil {
		s.w.Bool(true)
		s.w.Write(uint64(s.store.now), snapshotBits)
		s.w.Write(uint64(s.courier.edition), bookBits)
		s.w.Uint(uint64(s.part))
		s.part++
		s.headerBits += int64(s.w.Len())
	}
}

const trailerBits = 2

func (s *Sender) close(complete bool) {
	s.w.Bool(false)
	s.w.Bool(complete)
	s.link.Close()
}

func (s *Sender) send(v *view, role plan.Role, want uint64) {
	if want == 0 || s.w == nil {
		return
	}
	v.need &^= want
	s.write(v, basis{removal: true}, want&^v.visible, nil)
	for want &= v.visible; want != 0 && s.w != nil; {
		b, members := v.choose(want, s.store.now, s.acked)
		want &^= members
		c := s.store.records(v.block, recipe{role, b, s.courier.book}, members)
		for i := range ones(members & c.large) {
			s.courier.ship(s, v, i)
			s.partial = true
		}
		s.write(v, b, members&^c.large, c)
	}
}

// write puts the members into as many segments and datagrams as they take.
func (s *Sender) write(v *view, b basis, members uint64, c *records) {
	for members != 0 && s.w != nil {
		fit := s.fit(v, b, members, c)
		if fit != 0 {
			s.ledger.Add(s.link.Seq(), segment{v, fit, s.store.now, b.removal})
			v.known, v.served = v.known|fit, v.served|fit
			if fit&v.parked != 0 {
				s.courier.overtake(v, fit, s.store.now)
			}
		}
		if members &^= fit; members != 0 {
			s.close(false)
			s.open()
		}
	}
}

// fit writes a segment of as many of the first members as the datagram has room for, and returns those.
func (s *Sender) fit(v *view, b basis, members uint64, c *records) uint64 {
	before, cursor := s.w.Len(), s.cursor
	for members != 0 {
		s.cursor.write(s.w, v.block.number, b, members)
		room := s.link.Room() - trailerBits
		if !b.removal {
			c.splice(s.w, &s.store.arena, members)
		}
		if s.link.Room() >= trailerBits {
			break
		}
		s.w.Truncate(before)
		if s.cursor = cursor; b.removal {
			return 0
		}
		members = c.fitting(members&^(1<<(bits.Len64(members)-1)), room)
	}
	return members
}

package snapshot

import (
	"math/bits"
	"slices"

	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// A client has each entity in a seat: one of the 64 places of a view. An aligned view
// is a block, with each entity in its own place, so that clients share whole runs of
// records. A mixed view packs entities from blocks of which the client sees too little.
//
// An entity has at most one seat. It keeps it until the client has acknowledged its
// removal, so what is said of a seat, and of an entity, comes in the same order.

// maxSparseGroups is how many mixed views a client may have. They are numbered from -1 down, and searched one by one.
const maxSparseGroups = 64

// slot is 64 times a view's number, plus a place. In an aligned view it is the entity's index.
type slot int32

func slotOf(view, place int) slot { return slot(view*blockSize + place) }
func (s slot) group() int         { return int(s >> blockBits) }
func (s slot) place() int         { return int(s & (blockSize - 1)) }

// sparseGroup is who sits in a mixed view.
type sparseGroup struct {
	taken  uint64
	index  [blockSize]uint32
	latest latest // as claim has found it
	news
}

// look notes what the client sees in each view, and finds seats for what has none.
func (s *Sender) look(sights []plan.VisibleMask, c *Encoder) {
	if missing := len(s.store.blocks) - len(c.unseated); missing > 0 {
		c.unseated = append(c.unseated, make([]uint64, missing)...)
	}
	unseated := c.unseated
	for _, sight := range sights {
		unseated[sight.Block] = sight.Bits
	}
	for _, v := range s.groups { // the mixed ones come first
		if v.sparse != nil {
			v.sees = v.sparse.claim(unseated, s.store.latest)
		} else {
			v.sees, unseated[v.number] = unseated[v.number], 0
		}
	}
	for _, sight := range sights {
		if entering := unseated[sight.Block]; entering != 0 {
			unseated[sight.Block] = 0
			s.place(s.store.blocks[sight.Block], entering)
		}
	}
}

// claim takes the guests out of unseated, returns which of them were there, and gathers what observers are to know of them.
func (g *sparseGroup) claim(unseated []uint64, latest []latest) (seen uint64) {
	// Short loops over all seats keep to registers, and leave the processor nothing to guess.
	guests := g.index[:bits.Len64(g.taken)]
	for _, index := range slices.Backward(guests) {
		seen = seen<<1 | unseated[index/blockSize]>>(index%blockSize)&1
	}
	var changed, reset uint64
	for _, index := range slices.Backward(guests) {
		news := &latest[index/blockSize]
		changed, reset = changed<<1|news.changed>>(index%blockSize)&1, reset<<1|news.reset>>(index%blockSize)&1
	}
	g.latest.changed, g.latest.reset = changed, reset
	seen &= g.taken
	for place, index := range guests {
		unseated[index/blockSize] &^= seen >> (place & (blockSize - 1)) & 1 << (index % blockSize)
	}
	return seen
}

// gather brings a mixed view's news up to date. It looks up an owner's only for guests that are or may have become the client's.
func (v *group) gather(last, now int64) {
	g := v.sparse
	for n := last + 1; n < now; n++ {
		g.change[plan.Observer][plane(n)], g.change[plan.Owner][plane(n)] = 0, 0
	}
	g.change[plan.Observer][plane(now)], g.reset[plan.Observer] = g.latest.changed, g.latest.reset
	var changed, reset, eager uint64
	for place := range ones(v.sees & (v.own | ^v.visible | g.reset[plan.Observer])) {
		b, i := v.home(place)
		changed |= b.change[plan.Owner][plane(now)] >> i & 1 << place
		reset |= b.reset[plan.Owner] >> i & 1 << place
		eager |= b.eager >> i & 1 << place
	}
	g.change[plan.Owner][plane(now)], g.reset[plan.Owner], g.eager = changed, reset, eager
}

// place seats entities of a block in mixed views if they are few, and otherwise in its own.
func (s *Sender) place(b *block, entering uint64) {
	for ; entering != 0 && 2*bits.OnesCount64(entering) < bits.OnesCount64(b.live); entering &= entering - 1 {
		v := s.vacancy()
		if v == nil {
			break
		}
		place := bits.TrailingZeros64(^v.sparse.taken)
		v.sparse.index[place] = uint32(b.number*blockSize + bits.TrailingZeros64(entering))
		v.sparse.taken |= 1 << place
		v.sees |= 1 << place
	}
	if entering != 0 {
		s.aligned(b.number).sees = entering
	}
}

// vacancy returns a mixed view with a free seat, or nil if there can be none.
func (s *Sender) vacancy() *group {
	at, _ := s.search(0)
	for number := -1; number >= -maxSparseGroups; number-- {
		if at == 0 || s.groups[at-1].number != number {
			return s.insert(at, number)
		}
		if at--; ^s.groups[at].sparse.taken != 0 {
			return s.groups[at]
		}
	}
	return nil
}

// aligned returns a block's view, which it makes if need be.
func (s *Sender) aligned(block int) *group {
	at, ok := s.search(block)
	if !ok {
		return s.insert(at, block)
	}
	return s.groups[at]
}

func (s *Sender) search(number int) (at int, ok bool) {
	return slices.BinarySearchFunc(s.groups, number, func(v *group, number int) int { return v.number - number })
}

// find returns an entity's seat, or the one that waits for it in an aligned view, or no view.
func (s *Sender) find(index uint32) (v *group, place int) {
	for i := 0; i < len(s.groups) && s.groups[i].sparse != nil; i++ {
		for place, guest := range &s.groups[i].sparse.index {
			if guest == index && s.groups[i].sparse.taken>>place&1 != 0 {
				return s.groups[i], place
			}
		}
	}
	if at, ok := s.search(int(index / blockSize)); ok {
		return s.groups[at], int(index % blockSize)
	}
	return nil, 0
}

// insert adds a view that holds nothing, and that no ack from before now is about.
func (s *Sender) insert(at, number int) *group {
	v := s.spareViews.take()
	if v.details == nil {
		v.details = s.spareDetails.take()
	}
	v.marks = marks{number: number, blocks: &s.store.blocks, born: s.store.now, grown: s.store.now}
	if number >= 0 {
		v.block = s.store.blocks[number]
		v.news = &v.block.news
	} else {
		v.sparse = s.spareGuests.take()
		v.news = &v.sparse.news
	}
	s.groups = slices.Insert(s.groups, at, v)
	return v
}

// vacate frees the seats that the client has no more use for, and reports whether that was all of a view's.
func (s *Sender) vacate(v *group) (empty bool) {
	used := v.visible | v.known
	if v.sparse != nil {
		v.sparse.taken &= used
		v.kept, v.waiting, v.served = v.kept&used, v.waiting&used, v.served&used
	}
	if used != 0 {
		return false
	}
	if s.spareViews.put(v); v.sparse != nil {
		s.spareGuests.put(v.sparse)
	}
	return true
}

// spares hands out values from slabs, which lie densely and leave room for a need that varies.
type spares[T any] struct {
	free []*T
	made int
}

// take returns a zero value, or one that has been put back.
func (s *spares[T]) take() *T {
	if len(s.free) == 0 {
		slab := make([]T, s.made/2+4)
		s.made += len(slab)
		s.free = slices.Grow(s.free, s.made)
		for i := range slab {
			s.put(&slab[len(slab)-1-i])
		}
	}
	last := s.free[len(s.free)-1]
	s.free = s.free[:len(s.free)-1]
	return last
}

func (s *spares[T]) put(v *T) { s.free = append(s.free, v) }

package snapshot

import (
	"math/bits"
	"slices"

	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/internal/history"
)

// This file gives slots to the entities in a client's view. An entity has at most one slot. It keeps it until
// the client has acknowledged its removal, so the updates of a slot and those of an entity come in the same order.

// changeView sets the pages' nextVisible, and finds slots for the entities that enter without one.
func (s *Sender) changeView(view plan.ViewChange, marks []uint64) {
	if view.Whole {
		mark(marks, view.Entered)
		for _, p := range s.pages {
			for w := range p.words {
				p.words[w].nextVisible = p.claim(marks, w, p.words[w].used())
			}
		}
		s.placeMarked(view.Entered, marks)
		return
	}
	if len(view.Left) > 0 {
		mark(marks, view.Left)
		s.dropMarked(marks, view.Left)
		for _, mask := range view.Left {
			marks[mask.Block] = 0
		}
	}
	if len(view.Entered) > 0 {
		mark(marks, view.Entered)
		for _, p := range s.pages {
			for w := range p.words {
				word := &p.words[w]
				word.nextVisible |= p.claim(marks, w, word.used()&^word.nextVisible)
			}
		}
		s.placeMarked(view.Entered, marks)
	}
}

// dropMarked takes some entities, which are marked, out of nextVisible. It stops once it has found them all.
func (s *Sender) dropMarked(marks []uint64, entities []plan.VisibleMask) {
	left := 0
	for _, mask := range entities {
		left += bits.OnesCount64(mask.Bits)
	}
	for _, p := range s.pages {
		for w := 0; w < len(p.words) && left > 0; w++ {
			word := &p.words[w]
			found := p.gather(marks, w, word.visible) & word.visible
			word.nextVisible &^= found
			left -= bits.OnesCount64(found)
		}
	}
}

func mark(marks []uint64, masks []plan.VisibleMask) {
	for _, mask := range masks {
		marks[mask.Block] = mask.Bits
	}
}

// used returns the slots that belong to an entity.
func (word *pageWord) used() uint64 { return word.visible | word.nextVisible | word.mayHave }

// claim returns those of some slots of a word whose entities are marked, and unmarks them.
func (p *page) claim(marks []uint64, w int, slots uint64) (claimed uint64) {
	if slots == 0 {
		return 0
	}
	claimed = p.gather(marks, w, slots) & slots
	if !p.isRoster() {
		marks[p.number*pageWords+w] &^= claimed
		return claimed
	}
	for i := range history.SetBits(claimed) {
		removeSlot(marks, int(p.indices[w*blockSize+i]))
	}
	return claimed
}

// placeMarked gives slots to those of some entities that are still marked, and unmarks them. They go
// in their direct page if the client then sees at least half of that, and otherwise in a roster.
func (s *Sender) placeMarked(masks []plan.VisibleMask, marks []uint64) {
	for len(masks) > 0 {
		number, count, entering := masks[0].Block/pageWords, 0, 0
		for ; count < len(masks) && masks[count].Block/pageWords == number; count++ {
			entering += bits.OnesCount64(marks[masks[count].Block])
		}
		direct := entering > 0 && s.seesMostOf(number, entering)
		for _, mask := range masks[:count] {
			s.place(mask.Block, marks[mask.Block]&s.store.live[mask.Block], direct)
			marks[mask.Block] = 0
		}
		masks = masks[count:]
	}
}

// seesMostOf reports whether a direct page would have at least half of its entities, with so many more.
func (s *Sender) seesMostOf(number, seen int) bool {
	if at, ok := searchPages(s.pages, number); ok {
		for _, word := range s.pages[at].words {
			seen += bits.OnesCount64(word.nextVisible)
		}
	}
	live := s.store.live[number*pageWords:]
	return 2*seen >= countSlots(live[:min(len(live), pageWords)])
}

// place makes some entities of a block visible, each in a slot that is free.
func (s *Sender) place(block int, entities uint64, direct bool) {
	for ; entities != 0 && !direct; entities &= entities - 1 {
		p, slot := s.addToRoster(uint32(block*blockSize + bits.TrailingZeros64(entities)))
		if p == nil {
			break
		}
		word, bit := p.word(slot)
		word.nextVisible |= bit
	}
	if entities != 0 {
		word := &s.pageWith(block/pageWords, block%pageWords).words[block%pageWords]
		word.reuse(entities)
		word.nextVisible |= entities
	}
}

// addToRoster gives an entity the first free slot of a roster. If all are full, p is nil.
func (s *Sender) addToRoster(index uint32) (p *page, slot int) {
	for number := -1; number >= -maxRosters; number-- {
		for w := range pageWords {
			if p == nil || p.number != number || w == len(p.words) {
				p = s.pageWith(number, w)
			}
			if free := ^p.words[w].used(); free != 0 {
				slot = w*blockSize + bits.TrailingZeros64(free)
				p.words[w].reuse(free & -free)
				p.indices[slot] = index
				return p, slot
			}
		}
	}
	return nil, 0
}

// reuse clears what some free slots have kept of their last entities.
func (word *pageWord) reuse(slots uint64) {
	word.removalDelayed &^= slots
	word.deferred &^= slots
	word.hadOversizeTurn &^= slots
}

// pageWith returns a page, which it adds or grows until that has a word.
func (s *Sender) pageWith(number, w int) *page {
	at, ok := searchPages(s.pages, number)
	if !ok {
		s.pages = slices.Insert(s.pages, at, &page{number: number, usedAt: s.store.now})
	}
	p := s.pages[at]
	if w >= len(p.words) {
		p.grow(w+1, s.ringSize, s.advancedTo)
	}
	return p
}

func searchPages(pages []*page, number int) (at int, ok bool) {
	return slices.BinarySearchFunc(pages, number, func(p *page, number int) int { return p.number - number })
}

// findSlot returns the slot that an entity has. If it has none, p is nil.
func findSlot(pages []*page, index uint32) (p *page, slot int) {
	if at, ok := searchPages(pages, int(index/pageSize)); ok {
		p, slot = pages[at], int(index%pageSize)
		if w := slot / blockSize; w < len(p.words) && p.words[w].used()>>(slot%blockSize)&1 != 0 {
			return p, slot
		}
	}
	for i := 0; i < len(pages) && pages[i].isRoster(); i++ {
		for slot, occupant := range pages[i].indices {
			if occupant == index && pages[i].words[slot/blockSize].used()>>(slot%blockSize)&1 != 0 {
				return pages[i], slot
			}
		}
	}
	return nil, 0
}

package snapshot

import (
	"math/bits"
	"slices"

	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// A mixed view's entities lie all over the history, and fetching their rows costs several
// times what coding them does. So a recipe that is in demand is encoded for the whole
// world at once, in the order in which the rows lie, before any client is served.

// worthAhead is how many records encoded in order cost as much as one that is fetched from afar.
const worthAhead = 4

// demand is how many records of a recipe mixed views have wanted in a snapshot.
type demand struct {
	recipe
	records int
}

// encodeAhead goes by the last snapshot's demand, and gives every coder the result to start from.
func (s *Store) encodeAhead() {
	s.demands = s.demands[:0]
	for _, c := range s.coders {
		for _, d := range c.recipes {
			if i := slices.IndexFunc(s.demands, func(o demand) bool { return o.recipe == d.recipe }); i >= 0 {
				s.demands[i].records += d.records
			} else {
				s.demands = append(s.demands, d)
			}
		}
	}
	s.demands = slices.DeleteFunc(s.demands, func(d demand) bool {
		return d.records == 0 || d.role != plan.Observer || d.basis.age == 0 || d.records*worthAhead < s.countMoved(d.basis)
	})
	s.ahead.start(nil)
	for i := 0; i < len(s.blocks) && len(s.demands) > 0; i++ {
		v := &s.whole
		v.block = s.blocks[i]
		for _, d := range s.demands {
			if moved := s.buildable(v.block, d.basis); moved != 0 {
				s.ahead.complete(s.ahead.of(s.ahead.sheet(d.recipe, len(s.blocks), 0), i), v, d.recipe, moved)
			}
		}
	}
	for _, c := range s.coders {
		c.start(s.ahead)
	}
}

// moved returns the entities of a block that have changed since a basis.
func (s *Store) moved(b *block, since basis) (moved uint64) {
	for n := s.now - int64(since.age) + 1; n <= s.now; n++ {
		moved |= b.change[plan.Observer][plane(n)]
	}
	return moved & b.live
}

func (s *Store) countMoved(since basis) (n int) {
	for _, b := range s.blocks {
		n += bits.OnesCount64(s.moved(b, since))
	}
	return n
}

// buildable returns those of the moved that can go in a run, and are as old as the basis.
func (s *Store) buildable(b *block, on basis) uint64 {
	moved, oldest := s.moved(b, on)&b.runs, s.now-int64(on.age)-int64(on.span())
	if b.renewed <= oldest {
		return moved
	}
	for i := range ones(moved) {
		if b.tracks[plan.Observer][i].AtPadded(oldest) == nil {
			moved &^= 1 << i
		}
	}
	return moved
}

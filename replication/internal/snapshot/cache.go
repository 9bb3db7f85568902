package snapshot

import (
	"math/bits"
	"slices"

	"github.com/oyako-net/oyako/internal/codec/bitio"
	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// cache says where in a coder's arena the records of this snapshot lie.
type cache struct {
	recipes []demand
	sheets  []sheet // beside recipes, and spare ones after
	last    int     // the recipe that was asked for last
	spare   spares[records]
	made    []*records // the first few are in use
	used    int
}

// recipe is all that a record depends on, besides its entity.
type recipe struct {
	role   plan.Role
	basis  basis
	tables *delta.CodeTables
}

// sheet is the records of one recipe, by block. It has nil where no client has needed any.
type sheet []*records

// records are those of one recipe and 64 entities.
type records struct {
	keeper  *cache // no other may change them
	have    uint64
	large   uint64 // of have: too large for a datagram, and not in the arena
	batch   uint64 // of have: encoded in one go, so that they lie end to end
	roster  roster // of the last segment that was made of them
	extents [blockSize]extent
}

// extent is bits of a coder's arena.
type extent struct{ from, to int32 }

// sheet returns a recipe's sheet, and adds to its demand.
func (c *cache) sheet(how recipe, blocks, wanted int) sheet {
	i := c.last
	if i >= len(c.recipes) || c.recipes[i].recipe != how {
		for i = 0; i < len(c.recipes) && c.recipes[i].recipe != how; {
			i++
		}
	}
	if c.last = i; i < len(c.recipes) {
		c.recipes[i].records += wanted
		return c.sheets[i]
	}
	if c.recipes = append(c.recipes, demand{how, wanted}); i == len(c.sheets) {
		c.sheets = append(c.sheets, nil)
	}
	c.sheets[i] = slices.Grow(c.sheets[i][:0], blocks)[:blocks]
	clear(c.sheets[i])
	return c.sheets[i]
}

// of returns a block's records, to be added to.
func (c *cache) of(s sheet, block int) *records {
	shared := s[block]
	if shared != nil && shared.keeper == c {
		return shared
	}
	if c.used == len(c.made) {
		c.made = append(c.made, c.spare.take())
	}
	r := c.made[c.used]
	if r.have, r.large, r.batch = 0, 0, 0; shared != nil {
		*r = *shared
	}
	r.keeper, s[block] = c, r
	c.used++
	return r
}

// borrow makes c those of the wanted guests' records that a sheet has.
func (c *records) borrow(s sheet, g *sparseGroup, want uint64) {
	var have, large uint64
	first, end := bits.TrailingZeros64(want), bits.Len64(want)
	for place := end - 1; place >= first; place-- {
		index := g.index[place&(blockSize-1)]
		have, large = have<<1, large<<1
		if from, i := s[index/blockSize], index%blockSize; from != nil {
			c.extents[place&(blockSize-1)], have, large = from.extents[i], have|from.have>>i&1, large|from.large>>i&1
		}
	}
	c.have, c.large = have<<first&want, large<<first&want
}

// adopt makes a record from elsewhere c's i-th.
func (c *records) adopt(i int, from *records, place int) {
	c.extents[i], c.have, c.large = from.extents[place], c.have|1<<i, c.large|from.large>>place&1<<i
}

// spliceRuns copies the members' records from the arena, in as few pieces as it can. It reports false once they are more than room bits.
func (c *records) spliceRuns(w, arena *bitio.Writer, members uint64, room int) bool {
	for members != 0 {
		first := bits.TrailingZeros64(members)
		piece := uint64(1) << first
		if c.batch&piece != 0 {
			// It runs until the members and the batch first differ.
			differ := (members ^ c.batch) &^ (piece - 1)
			piece = members & (differ&-differ - 1)
		}
		from, to := int(c.extents[first].from), int(c.extents[bits.Len64(piece)-1].to)
		if room -= to - from; room < 0 {
			return false
		}
		w.Splice(arena, from, to)
		members &^= piece
	}
	return true
}

// spliceEach is spliceRuns for records that lie apart.
func (c *records) spliceEach(w, arena *bitio.Writer, members uint64, room int) bool {
	w.Reserve(max(room, 0))
	for ; members != 0; members &= members - 1 {
		e := c.extents[bits.TrailingZeros64(members)%blockSize]
		n := int(e.to - e.from)
		if room -= n; room < 0 {
			return false
		}
		if uint(n-1) < bitio.MaxBits {
			w.Put(arena.At(uint(e.from), uint(n)), uint(n))
		} else {
			w.Splice(arena, int(e.from), int(e.to))
		}
	}
	return true
}

// fitting returns the first of the members, as many as take at most room bits with some extra for each.
func (c *records) fitting(members uint64, room, extra int) uint64 {
	for i := range ones(members) {
		if room -= int(c.extents[i].to-c.extents[i].from) + extra; room < 0 {
			return members & (1<<i - 1)
		}
	}
	return members
}

package snapshot

import (
	"math/bits"
	"slices"

	"github.com/oyako-net/oyako/internal/codec/bitio"
	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// This file caches a snapshot's encoded records, and copies them into datagrams.

// recordCache says where in an encoder's arena the records of this snapshot lie.
type recordCache struct {
	keys  []demand       // those in use in this snapshot
	byKey []blockRecords // parallel to keys; any further ones are for reuse
	last  int            // the index of the key that was last looked up
	pool  slabPool[recordSet]
	sets  []*recordSet // sets[:used] are in use
	used  int
}

// recordKey is all that a record depends on, besides its entity.
type recordKey struct {
	role     plan.Role
	baseline baselineRef
	tables   *delta.CodeTables
}

// blockRecords is the records of one key, by block. It has nil where no client has needed any.
type blockRecords []*recordSet

// recordSet locates the records of one key for 64 entities. Every mask has a bit for each.
type recordSet struct {
	writableBy *recordCache // any other cache must copy the set before changing it
	encoded    uint64
	oversize   uint64  // of encoded: too large for a datagram, and not in the arena
	contiguous uint64  // of encoded: encoded in one call, so that they lie end to end
	members    slotSet // of the last segment that was written from the set
	extents    [blockSize]extent
}

// extent is a range of bits in an encoder's arena.
type extent struct{ from, to int32 }

// lookup returns a key's records, and adds wanted to its demand.
func (c *recordCache) lookup(key recordKey, blocks, wanted int) blockRecords {
	i := c.last
	if i >= len(c.keys) || c.keys[i].recordKey != key {
		for i = 0; i < len(c.keys) && c.keys[i].recordKey != key; {
			i++
		}
	}
	c.last = i
	if i < len(c.keys) {
		c.keys[i].records += wanted
		return c.byKey[i]
	}
	c.keys = append(c.keys, demand{key, wanted})
	if i == len(c.byKey) {
		c.byKey = append(c.byKey, nil)
	}
	c.byKey[i] = slices.Grow(c.byKey[i][:0], blocks)[:blocks]
	clear(c.byKey[i])
	return c.byKey[i]
}

// writable returns a block's set, to be added to. It makes one if there is none, or a copy if it is another cache's.
func (c *recordCache) writable(byBlock blockRecords, block int) *recordSet {
	shared := byBlock[block]
	if shared != nil && shared.writableBy == c {
		return shared
	}
	if c.used == len(c.sets) {
		c.sets = append(c.sets, c.pool.get())
	}
	set := c.sets[c.used]
	set.encoded, set.oversize, set.contiguous = 0, 0, 0
	if shared != nil {
		*set = *shared
	}
	set.writableBy, byBlock[block] = c, set
	c.used++
	return set
}

// gatherFrom fills the set, by slot, with those of a sparse group's wanted records that are already encoded.
func (set *recordSet) gatherFrom(byBlock blockRecords, sparse *sparseGroup, want uint64) {
	var encoded, oversize uint64
	first, end := bits.TrailingZeros64(want), bits.Len64(want)
	for slot := end - 1; slot >= first; slot-- {
		index := sparse.index[slot&(blockSize-1)]
		encoded, oversize = encoded<<1, oversize<<1
		if from, i := byBlock[index/blockSize], index%blockSize; from != nil {
			set.extents[slot&(blockSize-1)] = from.extents[i]
			encoded |= from.encoded >> i & 1
			oversize |= from.oversize >> i & 1
		}
	}
	set.encoded, set.oversize = encoded<<first&want, oversize<<first&want
}

// copyRecord makes the record in another set's slot this set's record i.
func (set *recordSet) copyRecord(i int, from *recordSet, slot int) {
	set.extents[i] = from.extents[slot]
	set.encoded |= 1 << i
	set.oversize |= from.oversize >> slot & 1 << i
}

// spliceContiguous copies the members' records from the arena, in as few pieces as it can.
// It reports false once they take more than maxBits.
func (set *recordSet) spliceContiguous(w, arena *bitio.Writer, members uint64, maxBits int) bool {
	for members != 0 {
		first := bits.TrailingZeros64(members)
		piece := uint64(1) << first
		if set.contiguous&piece != 0 {
			// The piece extends until members and contiguous first differ.
			differ := (members ^ set.contiguous) &^ (piece - 1)
			piece = members & (differ&-differ - 1)
		}
		from, to := int(set.extents[first].from), int(set.extents[bits.Len64(piece)-1].to)
		maxBits -= to - from
		if maxBits < 0 {
			return false
		}
		w.Splice(arena, from, to)
		members &^= piece
	}
	return true
}

// spliceEach is spliceContiguous for records that are scattered in the arena.
func (set *recordSet) spliceEach(w, arena *bitio.Writer, members uint64, maxBits int) bool {
	w.Reserve(max(maxBits, 0))
	for ; members != 0; members &= members - 1 {
		e := set.extents[bits.TrailingZeros64(members)%blockSize]
		n := int(e.to - e.from)
		maxBits -= n
		if maxBits < 0 {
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

// prefixThatFits returns as many of the first members as fit maxBits, if each takes extra bits more than its record.
func (set *recordSet) prefixThatFits(members uint64, maxBits, extra int) uint64 {
	for i := range setBits(members) {
		maxBits -= int(set.extents[i].to-set.extents[i].from) + extra
		if maxBits < 0 {
			return members & (1<<i - 1)
		}
	}
	return members
}

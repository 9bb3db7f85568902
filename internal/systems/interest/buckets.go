package interest

import (
	"math/bits"
	"slices"
)

// chunkLength makes a chunk fill one cache line.
const chunkLength = 14

// buckets holds indices by a hash. Each bucket is a chain of chunks from a common pool, so moving an index allocates nothing.
type buckets struct {
	first  []uint32 // by bucket, its first chunk, which alone may be partly full; 0 for none. Its length is a power of two
	chunks []chunk  // the one at 0 is always empty
	free   uint32   // the first of the unused chunks, or 0
}

type chunk struct {
	next, count uint32
	indices     [chunkLength]uint32
}

// reset empties the buckets, and sizes them for so many indices.
func (b *buckets) reset(capacity int) {
	size := 1 << bits.Len(uint(capacity/4))
	b.first = extend(b.first[:0], size)
	b.chunks = extend(slices.Grow(b.chunks[:0], 1+size+capacity/chunkLength), 1)
	b.free = 0
}

// of returns the bucket of a hash.
func (b *buckets) of(hash uint32) uint32 { return hash & uint32(len(b.first)-1) }

// add adds an index, and returns its place.
func (b *buckets) add(hash, index uint32) (place uint32) {
	first := &b.first[b.of(hash)]
	if *first == 0 || b.chunks[*first].count == chunkLength {
		added := b.takeChunk()
		b.chunks[added].next, *first = *first, added
	}
	c := &b.chunks[*first]
	c.indices[c.count] = index
	c.count++
	return *first*chunkLength + c.count - 1
}

func (b *buckets) takeChunk() uint32 {
	if b.free == 0 {
		b.chunks = append(b.chunks, chunk{})
		return uint32(len(b.chunks) - 1)
	}
	taken := b.free
	b.free = b.chunks[taken].next
	return taken
}

// remove removes the index at a place, and returns the one that is there now. That is the same if it was the bucket's last.
func (b *buckets) remove(hash, place uint32) (moved uint32) {
	first := &b.first[b.of(hash)]
	c := &b.chunks[*first]
	c.count--
	moved = c.indices[c.count]
	b.chunks[place/chunkLength].indices[place%chunkLength] = moved
	if c.count == 0 {
		emptied := *first
		*first = c.next
		c.next, b.free = b.free, emptied
	}
	return moved
}

// appendIndices appends to a list the indices in the chains that start at some chunks, which it overwrites.
// It takes one chunk of each chain at a time, so that the processor can load them at once.
func (b *buckets) appendIndices(list, chains []uint32) []uint32 {
	for len(chains) > 0 {
		left := 0
		for _, at := range chains {
			c, length := &b.chunks[at], len(list)
			list = slices.Grow(list, chunkLength)
			*(*[chunkLength]uint32)(list[length : length+chunkLength]) = c.indices
			list = list[:length+int(c.count)]
			chains[left] = c.next
			left += int(bit(c.next != 0))
		}
		chains = chains[:left]
	}
	return list
}

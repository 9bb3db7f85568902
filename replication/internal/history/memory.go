package history

import "github.com/oyako-net/oyako/internal/codec/delta"

// ring is a queue whose items keep their positions as it grows. Positions count up, and wrap around.
type ring[T any] struct {
	items      []T    // a power of two of them
	tail, head uint32 // the first position in use, and the first after those
}

func (r *ring[T]) at(position uint32) *T { return &r.items[int(position)&(len(r.items)-1)] }

// add returns the position of room for n items that are consecutive in memory. Their contents are undefined.
func (r *ring[T]) add(n int) uint32 {
	for {
		size, first := len(r.items), r.head
		if left := size - int(first)&(size-1); left < n {
			first += uint32(left)
		}
		if size > 0 && int(first-r.tail)+n <= size {
			r.head = first + uint32(n)
			return first
		}
		r.grow()
	}
}

func (r *ring[T]) grow() {
	old := *r
	r.items = make([]T, max(2*len(old.items), 64))
	for position := r.tail; position != r.head; position++ {
		*r.at(position) = *old.at(position)
	}
}

// maxSlabVectors bounds what a rowAllocator takes from the heap at a time, but for a single longer row.
const maxSlabVectors = 2048

// rowAllocator hands out padded rows that never move. Those that are taken one after another are neighbours in memory.
type rowAllocator struct {
	unused []delta.Vector          // the rest of the last slab
	total  int                     // vectors in all slabs
	free   map[int][]*delta.Vector // rows that have been put back, by their number of vectors
}

func (a *rowAllocator) get(vectors int) *delta.Vector {
	if free := a.free[vectors]; len(free) > 0 {
		a.free[vectors] = free[:len(free)-1]
		return free[len(free)-1]
	}
	if len(a.unused) < vectors {
		a.unused = make([]delta.Vector, max(vectors, min(a.total+16, maxSlabVectors)))
		a.total += len(a.unused)
	}
	row := &a.unused[0]
	a.unused = a.unused[vectors:]
	return row
}

func (a *rowAllocator) put(row *delta.Vector, vectors int) {
	if a.free == nil {
		a.free = map[int][]*delta.Vector{}
	}
	a.free[vectors] = append(a.free[vectors], row)
}

package netutil

import "slices"

// Queue holds copies of datagrams, each with a tag such as its time or destination. It reuses
// their buffers. Its zero value is empty, and its owner locks and bounds it.
type Queue[T any] struct {
	BufferSize int // the least capacity of a new buffer, so that it need not grow when it is reused

	entries []entry[T] // those from head on are queued
	head    int
	free    [][]byte // buffers to reuse
	lent    []byte   // what Pop last returned
}

type entry[T any] struct {
	tag      T
	datagram []byte // never nil
}

// Len returns how many datagrams are queued.
func (q *Queue[T]) Len() int { return len(q.entries) - q.head }

// Tag returns the tag of datagram i. The first is 0.
func (q *Queue[T]) Tag(i int) T { return q.entries[q.head+i].tag }

// Push adds a copy of datagram at the end.
func (q *Queue[T]) Push(tag T, datagram []byte) {
	if q.head > q.Len() {
		q.entries = q.entries[:copy(q.entries, q.entries[q.head:])]
		q.head = 0
	}
	var buffer []byte
	if last := len(q.free) - 1; last >= 0 {
		buffer, q.free = q.free[last][:0], q.free[:last]
	} else {
		buffer = make([]byte, 0, q.BufferSize)
	}
	q.entries = append(q.entries, entry[T]{tag, append(buffer, datagram...)})
}

// Insert adds a copy of datagram after the first i.
func (q *Queue[T]) Insert(i int, tag T, datagram []byte) {
	q.Push(tag, datagram)
	later := q.entries[q.head+i:]
	added := later[len(later)-1]
	copy(later[1:], later)
	later[0] = added
}

// Pop removes the first datagram and returns it, valid until the next Pop. It returns nil if the queue is empty.
func (q *Queue[T]) Pop() []byte {
	if q.lent != nil {
		q.free = append(q.free, q.lent)
		q.lent = nil
	}
	if q.Len() > 0 {
		q.lent = q.entries[q.head].datagram
		q.head++
	}
	return q.lent
}

// Drop removes the first datagram, and returns its length. Unlike Pop, it leaves the last one popped valid.
func (q *Queue[T]) Drop() int {
	first := q.entries[q.head].datagram
	q.head++
	q.free = append(q.free, first)
	return len(first)
}

// DeleteFunc removes the datagrams whose tags match.
func (q *Queue[T]) DeleteFunc(match func(T) bool) {
	kept := slices.DeleteFunc(q.entries[q.head:], func(e entry[T]) bool { return match(e.tag) })
	q.entries = q.entries[:q.head+len(kept)]
}

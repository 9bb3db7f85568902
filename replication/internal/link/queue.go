package link

import "sort"

// queue is a FIFO whose items keep their number as others leave. It stops
// allocating once it has reached its greatest length.
type queue[T any] struct {
	items []T // a ring, of a power-of-two size
	start int64
	count int
}

func (q *queue[T]) end() int64       { return q.start + int64(q.count) }
func (q *queue[T]) has(n int64) bool { return n >= q.start && n < q.end() }
func (q *queue[T]) at(n int64) *T    { return &q.items[n&int64(len(q.items)-1)] }
func (q *queue[T]) front() *T        { return q.at(q.start) }

func (q *queue[T]) push(item T) {
	if q.count == len(q.items) {
		old := *q
		q.items = make([]T, max(16, 4*q.count))
		for n := q.start; n < q.end(); n++ {
			*q.at(n) = *old.at(n)
		}
	}
	*q.at(q.end()) = item
	q.count++
}

func (q *queue[T]) pop() (item T) {
	item, *q.front() = *q.front(), item
	q.start++
	q.count--
	return item
}

// Ledger remembers what each datagram carried, until it is acknowledged or given up.
type Ledger[T any] struct {
	entries queue[entry[T]]
}

type entry[T any] struct {
	seq  int64
	item T
}

// Add notes an item. Datagrams come in order.
func (l *Ledger[T]) Add(seq int64, item T) { l.entries.push(entry[T]{seq, item}) }

// Each calls f for the items of one datagram.
func (l *Ledger[T]) Each(seq int64, f func(T)) {
	q := &l.entries
	n := q.start + int64(sort.Search(q.count, func(i int) bool { return q.at(q.start+int64(i)).seq >= seq }))
	for ; n < q.end() && q.at(n).seq == seq; n++ {
		f(q.at(n).item)
	}
}

// ForgetBefore drops the items of older datagrams.
func (l *Ledger[T]) ForgetBefore(seq int64) {
	for l.entries.count > 0 && l.entries.front().seq < seq {
		l.entries.pop()
	}
}

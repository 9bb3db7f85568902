package link

import "sort"

// queue is a FIFO whose items keep their number as others leave. It stops
// allocating once it has reached its greatest length.
type queue[T any] struct {
	items []T   // a ring, of a power-of-two size
	start int64 // the number of the front item
	count int
}

func (q *queue[T]) end() int64       { return q.start + int64(q.count) }
func (q *queue[T]) has(n int64) bool { return n >= q.start && n < q.end() }
func (q *queue[T]) at(n int64) *T    { return &q.items[n&int64(len(q.items)-1)] }
func (q *queue[T]) front() *T        { return q.at(q.start) }

func (q *queue[T]) push(item T) {
	if q.count == len(q.items) {
		old := *q
		q.items = make([]T, max(32, 2*q.count))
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

// SentLog remembers what each datagram carried, until it is acknowledged or forgotten.
type SentLog[T any] struct {
	datagrams queue[itemRange] // those that carried anything
	items     queue[T]
}

// itemRange says which of a SentLog's items one datagram carried.
type itemRange struct{ seq, from, to int64 }

// Add notes that a datagram carries an item. Seq must never decrease.
func (l *SentLog[T]) Add(seq int64, item T) {
	d := &l.datagrams
	if d.count == 0 || d.at(d.end()-1).seq != seq {
		d.push(itemRange{seq: seq, from: l.items.end()})
	}
	l.items.push(item)
	d.at(d.end() - 1).to = l.items.end()
}

// Each calls f for the items of one datagram.
func (l *SentLog[T]) Each(seq int64, f func(T)) {
	for e := l.find(seq); e.from < e.to; e.from++ {
		f(*l.items.at(e.from))
	}
}

// find returns a datagram's range, which is empty if the log has none.
func (l *SentLog[T]) find(seq int64) itemRange {
	d := &l.datagrams
	if d.count == 0 {
		return itemRange{}
	}
	// This is its place if every later datagram carried something too. Otherwise it lies further on.
	last := d.end() - 1
	n := min(max(last-(d.at(last).seq-seq), d.start), last)
	if d.at(n).seq < seq {
		n += int64(sort.Search(int(last-n), func(i int) bool { return d.at(n+int64(i)).seq >= seq }))
	}
	if d.at(n).seq != seq {
		return itemRange{}
	}
	return *d.at(n)
}

// ForgetBefore drops the items of older datagrams. What they point to stays reachable until their memory is reused.
func (l *SentLog[T]) ForgetBefore(seq int64) {
	for l.datagrams.count > 0 && l.datagrams.front().seq < seq {
		e := l.datagrams.pop()
		l.items.start = e.to
		l.items.count -= int(e.to - e.from)
	}
}

package udp

import (
	"encoding/binary"
	"slices"
)

// queueLimit is how many datagrams a queue holds before it drops new ones.
const queueLimit = 256

// queueSlack is how many datagrams of the current size a full buffer grows by, so that a small burst allocates nothing.
const queueSlack = 6

// A queue holds copies of a connection's datagrams, first in, first out. Unlike a netutil.Queue it packs them: it fills
// one buffer while the other drains, so it is little larger than its worst burst and then stops allocating.
type queue struct {
	filling, draining []byte // each datagram after a 2-byte length
	drained           int    // bytes of draining already popped
	length            int    // datagrams
}

// push adds a copy of the datagram, or drops it if the queue is full.
func (q *queue) push(datagram []byte) {
	if q.length == queueLimit {
		return
	}
	if need := 2 + len(datagram); cap(q.filling)-len(q.filling) < need {
		q.filling = slices.Grow(q.filling, queueSlack*need)
	}
	q.filling = append(binary.BigEndian.AppendUint16(q.filling, uint16(len(datagram))), datagram...)
	q.length++
}

// pop returns nil if the queue is empty. The datagram stays valid until the next pop.
func (q *queue) pop() []byte {
	if q.length == 0 {
		return nil
	}
	if q.drained == len(q.draining) {
		q.filling, q.draining = q.draining[:0], q.filling
		q.drained = 0
	}
	start := q.drained + 2
	end := start + int(binary.BigEndian.Uint16(q.draining[q.drained:]))
	q.drained = end
	q.length--
	return q.draining[start:end:end]
}

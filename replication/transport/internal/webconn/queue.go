package webconn

import (
	"slices"
	"sync"
	"time"
)

// maxQueued bounds a queue of datagrams too small to reach its limit in bytes.
const maxQueued = 256

// queue holds the newest datagrams: a push evicts the oldest ones while they are stale or
// the queue is full. It reuses buffers, and is safe for concurrent use.
type queue struct {
	maxBytes int
	maxAge   time.Duration // 0 for no limit

	mu      sync.Mutex
	entries []entry  // oldest first
	bytes   int      // in entries
	spare   [][]byte // buffers to reuse
}

// entry is a queued datagram.
type entry struct {
	datagram []byte // never nil
	pushed   time.Time
}

// push adds a copy of datagram.
func (q *queue) push(datagram []byte) {
	now := time.Now()
	q.mu.Lock()
	defer q.mu.Unlock()

	for len(q.entries) > 0 {
		full := len(q.entries) == maxQueued || q.bytes+len(datagram) > q.maxBytes
		stale := q.maxAge > 0 && now.Sub(q.entries[0].pushed) > q.maxAge
		if !full && !stale {
			break
		}
		q.spare = append(q.spare, q.removeOldest())
	}

	buffer := []byte{}
	if last := len(q.spare) - 1; last >= 0 {
		buffer, q.spare = q.spare[last][:0], q.spare[:last]
	}
	q.entries = append(q.entries, entry{append(buffer, datagram...), now})
	q.bytes += len(datagram)
}

// pop returns the oldest datagram, or nil. used is the result of the previous pop, whose buffer it recycles.
func (q *queue) pop(used []byte) []byte {
	q.mu.Lock()
	defer q.mu.Unlock()

	if used != nil {
		q.spare = append(q.spare, used)
	}
	if len(q.entries) == 0 {
		return nil
	}
	return q.removeOldest()
}

func (q *queue) removeOldest() []byte {
	oldest := q.entries[0].datagram
	q.entries = slices.Delete(q.entries, 0, 1)
	q.bytes -= len(oldest)
	return oldest
}

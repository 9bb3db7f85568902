package webconn

import (
	"sync"
	"time"

	"github.com/oyako-net/oyako/replication/internal/netutil"
)

// maxQueued bounds a queue of datagrams too small to reach its limit in bytes.
const maxQueued = 256

// queue holds the newest datagrams: a push evicts the oldest ones while they are stale or
// the queue is full. It reuses buffers, and is safe for concurrent use.
type queue struct {
	maxBytes int
	maxAge   time.Duration // 0 for no limit

	mu        sync.Mutex
	datagrams netutil.Queue[time.Time] // tagged with when they were pushed
	bytes     int                      // the sum of their lengths
}

// push adds a copy of datagram.
func (q *queue) push(datagram []byte) {
	now := time.Now()
	q.mu.Lock()
	defer q.mu.Unlock()

	for q.datagrams.Len() > 0 {
		full := q.datagrams.Len() == maxQueued || q.bytes+len(datagram) > q.maxBytes
		stale := q.maxAge > 0 && now.Sub(q.datagrams.Tag(0)) > q.maxAge
		if !full && !stale {
			break
		}
		q.bytes -= q.datagrams.Drop()
	}
	q.datagrams.Push(now, datagram)
	q.bytes += len(datagram)
}

// pop returns the oldest datagram, valid until the next pop, or nil.
func (q *queue) pop() []byte {
	q.mu.Lock()
	defer q.mu.Unlock()
	oldest := q.datagrams.Pop()
	q.bytes -= len(oldest)
	return oldest
}

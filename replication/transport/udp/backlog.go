package udp

import (
	"net/netip"
	"time"

	"golang.org/x/time/rate"
)

const (
	// The key exchange runs on the goroutine that reads the socket. These keep it
	// to a fraction of that goroutine's time.
	handshakesPerSecond = 500
	handshakeBurst      = 64

	// maxUnfinishedPerSource keeps one host from filling the backlog with
	// handshakes that it never finishes.
	maxUnfinishedPerSource = 64
)

// A backlog bounds what proven addresses can cost before the game accepts them.
// A connection is unfinished from its welcome until its first sealed datagram,
// and then ready.
type backlog struct {
	ready      chan *conn // safe from any goroutine; unfinished+len(ready) <= cap(ready)
	unfinished int
	bySource   map[netip.Prefix]int // unfinished; no zeros
	pace       *rate.Limiter
}

func newBacklog(size int) backlog {
	return backlog{
		ready:    make(chan *conn, size),
		bySource: map[netip.Prefix]int{},
		pace:     rate.NewLimiter(handshakesPerSecond, handshakeBurst),
	}
}

// reserve takes a place for an unfinished connection, if one may start now.
func (b *backlog) reserve(now time.Time, source netip.Prefix) bool {
	if b.unfinished+len(b.ready) >= cap(b.ready) || b.bySource[source] >= maxUnfinishedPerSource || !b.pace.AllowN(now, 1) {
		return false
	}
	b.unfinished++
	b.bySource[source]++
	return true
}

// release gives a reserved place back.
func (b *backlog) release(source netip.Prefix) {
	b.unfinished--
	if b.bySource[source]--; b.bySource[source] == 0 {
		delete(b.bySource, source)
	}
}

// finish turns a reserved place into a ready connection.
func (b *backlog) finish(source netip.Prefix, c *conn) {
	b.release(source)
	b.ready <- c
}

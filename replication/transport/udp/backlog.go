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

	// maxPendingPerSubnet keeps one host from filling the backlog with handshakes that it never finishes.
	maxPendingPerSubnet = 64
)

// A backlog limits the connections that the game has not yet accepted. A connection is pending
// from its welcome until its first sealed datagram, and then ready for Accept.
type backlog struct {
	ready    chan *conn // safe from any goroutine; pending+len(ready) <= cap(ready)
	pending  int
	bySubnet map[netip.Prefix]int // pending connections; has no zero entries
	limiter  *rate.Limiter
}

func newBacklog(size int) backlog {
	return backlog{
		ready:    make(chan *conn, size),
		bySubnet: map[netip.Prefix]int{},
		limiter:  rate.NewLimiter(handshakesPerSecond, handshakeBurst),
	}
}

// reserve counts a new pending connection. It returns false if that would exceed a limit.
func (b *backlog) reserve(now time.Time, subnet netip.Prefix) bool {
	if b.pending+len(b.ready) >= cap(b.ready) || b.bySubnet[subnet] >= maxPendingPerSubnet || !b.limiter.AllowN(now, 1) {
		return false
	}
	b.pending++
	b.bySubnet[subnet]++
	return true
}

// release undoes reserve.
func (b *backlog) release(subnet netip.Prefix) {
	b.pending--
	b.bySubnet[subnet]--
	if b.bySubnet[subnet] == 0 {
		delete(b.bySubnet, subnet)
	}
}

// markReady hands a pending connection to Accept.
func (b *backlog) markReady(subnet netip.Prefix, c *conn) {
	b.release(subnet)
	b.ready <- c
}

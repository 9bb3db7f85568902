package replication

import (
	"time"

	"github.com/oyako-net/oyako/replication/transport"
)

// limiter enforces one client's [Limits], with a token bucket for each.
type limiter struct {
	refilledAt                 time.Duration
	datagrams, bytes, messages tokenBucket
}

// tokenBucket gains rate tokens a second, up to burst.
type tokenBucket struct{ tokens, rate, burst float64 }

func newLimiter(l Limits) limiter {
	full := func(rate, burst int) tokenBucket { return tokenBucket{float64(burst), float64(rate), float64(burst)} }
	return limiter{
		datagrams: full(l.Datagrams, l.Datagrams),
		bytes:     full(l.Bytes, max(l.Bytes, 8*transport.DefaultMTU)), // or the largest datagram could never be accepted
		messages:  full(l.Messages, l.Messages),
	}
}

// allowDatagram counts a datagram that has come at the server's time now, and reports whether it is within the limits.
func (l *limiter) allowDatagram(now time.Duration, bytes int) bool {
	seconds := (now - l.refilledAt).Seconds()
	l.refilledAt = now
	l.datagrams.refill(seconds)
	l.bytes.refill(seconds)
	l.messages.refill(seconds)
	return l.datagrams.take(1) && l.bytes.take(bytes)
}

// allowMessages accepts all of that datagram's messages if any token is left. Later datagrams wait until the debt is paid.
func (l *limiter) allowMessages(count int) bool {
	if count > 0 && l.messages.tokens <= 0 {
		return false
	}
	l.messages.tokens -= float64(count)
	return true
}

func (b *tokenBucket) refill(seconds float64) {
	b.tokens += b.rate * seconds
	if b.tokens > b.burst {
		b.tokens = b.burst
	}
}

// take removes n tokens, unless there are fewer.
func (b *tokenBucket) take(n int) bool {
	if b.tokens < float64(n) {
		return false
	}
	b.tokens -= float64(n)
	return true
}

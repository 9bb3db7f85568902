package replication

import (
	"time"

	"golang.org/x/time/rate"

	"github.com/oyako-net/oyako/replication/transport"
)

// limiter holds one client to its [Limits].
type limiter struct{ datagrams, bytes, messages *rate.Limiter }

func newLimiter(l Limits) limiter {
	// A burst must cover the fullest datagram, or that could never be accepted.
	return limiter{
		datagrams: rate.NewLimiter(rate.Limit(l.Datagrams), l.Datagrams),
		bytes:     rate.NewLimiter(rate.Limit(l.Bytes), max(l.Bytes, 8*transport.DefaultMTU)),
		messages:  rate.NewLimiter(rate.Limit(l.Messages), l.Messages),
	}
}

func moment(now time.Duration) time.Time { return time.Unix(0, int64(now)) }

func (l limiter) allowDatagram(now time.Duration, bytes int) bool {
	return l.datagrams.AllowN(moment(now), 1) && l.bytes.AllowN(moment(now), bytes)
}

// allowMessages lets a datagram overdraw the limit, which later ones then wait out.
func (l limiter) allowMessages(now time.Duration, count int) bool {
	if count > 0 && l.messages.TokensAt(moment(now)) <= 0 {
		return false
	}
	for ; count > 0; count -= l.messages.Burst() {
		l.messages.ReserveN(moment(now), min(count, l.messages.Burst()))
	}
	return true
}

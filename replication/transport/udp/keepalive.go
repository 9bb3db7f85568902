package udp

import "time"

// resendInterval is the wait before an unanswered hello or ping is repeated.
const resendInterval = 200 * time.Millisecond

// keepAlive pings the other side when it is silent, and detects its timeout. Each side
// sends its own pings, so the two timeouts may differ.
type keepAlive struct {
	timeout    time.Duration
	received   bool      // a sealed datagram has arrived
	receivedAt time.Time // when the latest arrived; before the first, when the handshake ended
	pingedAt   time.Time

	pingDue, pongDue bool
	pong             pingToken // of the ping to answer
}

// zeroToken is the body of a keep-alive ping, which validates no address.
var zeroToken pingToken

func (k *keepAlive) expired(now time.Time) bool { return now.Sub(k.receivedAt) >= k.timeout }

// schedulePing makes a ping due if one is needed, and reports whether it did.
func (k *keepAlive) schedulePing(now time.Time) bool {
	silent := !k.received || now.Sub(k.receivedAt) >= min(time.Second, k.timeout/4)
	if !silent || now.Sub(k.pingedAt) < resendInterval {
		return false
	}
	k.pingDue, k.pingedAt = true, now
	return true
}

// take returns a ping or pong to send. The body is nil if none is due.
func (k *keepAlive) take() (_ datagramKind, body []byte) {
	switch {
	case k.pongDue:
		k.pongDue = false
		return kindPong, k.pong[:]
	case k.pingDue:
		k.pingDue = false
		return kindPing, zeroToken[:]
	}
	return 0, nil
}

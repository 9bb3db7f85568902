package udp

import "time"

// resendInterval is the wait before an unanswered hello or ping is repeated.
const resendInterval = 200 * time.Millisecond

// keepAlive pings a side that has fallen silent, and gives up on one that stays
// so. Each side asks for what it needs, so their timeouts may differ.
type keepAlive struct {
	timeout  time.Duration
	heard    bool      // a sealed datagram has arrived
	heardAt  time.Time // when the latest did, or else the handshake
	pingedAt time.Time

	pingDue, pongDue bool
	pong             token
}

// blankToken fills a ping that proves nothing about an address.
var blankToken token

func (k *keepAlive) hear(now time.Time) { k.heard, k.heardAt = true, now }

func (k *keepAlive) answer(t token) { k.pong, k.pongDue = t, true }

func (k *keepAlive) expired(now time.Time) bool { return now.Sub(k.heardAt) >= k.timeout }

// tick reports whether a ping has become due.
func (k *keepAlive) tick(now time.Time) bool {
	silent := !k.heard || now.Sub(k.heardAt) >= min(time.Second, k.timeout/4)
	if !silent || now.Sub(k.pingedAt) < resendInterval {
		return false
	}
	k.pingDue, k.pingedAt = true, now
	return true
}

// take returns a ping or pong to send. The body is nil if none is due.
func (k *keepAlive) take() (_ kind, body []byte) {
	switch {
	case k.pongDue:
		k.pongDue = false
		return kindPong, k.pong[:]
	case k.pingDue:
		k.pingDue = false
		return kindPing, blankToken[:]
	}
	return 0, nil
}

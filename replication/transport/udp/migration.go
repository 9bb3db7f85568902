package udp

import (
	"crypto/rand"
	"time"
)

const challengeSize = sealOverhead + tokenSize

// A migration validates a client's new address before the server sends there. A source address
// can be forged, so until it returns the secret token of a ping, the challenge, that address
// gets only challenges, and no more bytes than came from it.
type migration struct {
	route  route     // zero unless one is being validated
	token  pingToken // sent to route alone
	credit int       // bytes received from route, less those sent there
	due    bool      // a challenge waits to be sent
	sentAt time.Time
}

// observe counts an authentic datagram from an unvalidated route, and reports whether a challenge has become due.
func (m *migration) observe(now time.Time, from route, size int) bool {
	if from != m.route {
		*m = migration{route: from}
		rand.Read(m.token[:])
	}
	m.credit = min(m.credit+size, challengeSize)
	if m.credit < challengeSize || now.Sub(m.sentAt) < resendInterval {
		return false
	}
	m.credit = 0
	m.due, m.sentAt = true, now
	return true
}

// validate reports whether a pong answers the challenge, and if so ends the migration.
func (m *migration) validate(from route, t pingToken) bool {
	if from != m.route || t != m.token {
		return false
	}
	*m = migration{}
	return true
}

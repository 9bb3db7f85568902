package udp

import (
	"crypto/rand"
	"time"
)

const challengeSize = sealOverhead + tokenSize

// A migration checks a client's new address before the server moves there.
// Anyone can put a victim's address on a datagram, so until a secret token comes
// back from it, that address gets only pings, and no more bytes than came from it.
type migration struct {
	route  route // zero unless one is being checked
	token  token // sent to route alone
	credit int   // bytes received from route, less those sent there
	due    bool
	sentAt time.Time
}

// notice counts an authentic datagram from an unproven route, and reports whether
// a challenge has become due.
func (m *migration) notice(now time.Time, from route, size int) bool {
	if from != m.route {
		*m = migration{route: from}
		rand.Read(m.token[:])
	}
	m.credit = min(m.credit+size, challengeSize)
	if m.credit < challengeSize || now.Sub(m.sentAt) < resendInterval {
		return false
	}
	m.credit, m.due, m.sentAt = 0, true, now
	return true
}

// take reports whether to send a challenge now.
func (m *migration) take() bool {
	due := m.due
	m.due = false
	return due
}

// conclude reports whether a pong proves its route, and if so ends the check.
func (m *migration) conclude(from route, t token) bool {
	if from != m.route || t != m.token {
		return false
	}
	*m = migration{}
	return true
}

package session

import "time"

// Messages holds the messages that one datagram has completed, until each has been handled.
// Those that a panic in the game's code leaves are still there in the next Update. The zero value is empty.
type Messages struct {
	all     []Received
	handled int
}

// Accept replaces the messages with those of [Session.Accept]. After an error there are none.
func (m *Messages) Accept(s *Session, now time.Duration) (err error) {
	m.all, err = s.Accept(now, m.all)
	m.handled = 0
	if err != nil {
		m.handled = len(m.all)
	}
	return err
}

// Len counts the messages that are left.
func (m *Messages) Len() int { return len(m.all) - m.handled }

// First returns the oldest that is left.
func (m *Messages) First() Received { return m.all[m.handled] }

// DropFirst removes that one.
func (m *Messages) DropFirst() { m.handled++ }

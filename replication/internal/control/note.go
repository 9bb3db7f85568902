package control

import "github.com/oyako-net/oyako/replication/internal/link"

// A note is what inspectors tell each other: this byte, and then their own
// affair. A side that has no inspector ignores it.
const noteMark = 0xff

// SendNote queues a note.
func SendNote(l *link.Link, note []byte) {
	_, _ = l.Send(Channel, append([]byte{noteMark}, note...)) // a paced channel is never full
}

// ReadNote returns the note that a message is, or starts.
func ReadNote(channel int, data []byte) (note []byte, ok bool) {
	if channel != Channel || len(data) == 0 || data[0] != noteMark {
		return nil, false
	}
	return data[1:], true
}

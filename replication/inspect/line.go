package inspect

import (
	"slices"
	"time"

	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/internal/bitstats"
	"github.com/oyako-net/oyako/replication/internal/link"
)

// What is kept of one session, at most.
const (
	maxMispredictions = 128
	maxOffences       = 32
	maxNotes          = 64 // between two Updates
	maxSamples        = 120
	sampleInterval    = 500 * time.Millisecond
)

// line is one session, as one of its ends sees it. It is its link's tap.
type line struct {
	Peer      uint32
	Name      string
	Transport string
	// State is "connected", "interrupted" or "left".
	State   string
	Samples []sample

	ledger         *ledger
	link           *link.Link
	sent, received link.Measurer
	notes          [][]byte

	mispredictions []Misprediction
	offences       []Offence

	last      replication.Stats
	sampledAt time.Duration
}

// sample is a session over one sampleInterval.
type sample struct {
	RTT, Loss      float64 // in milliseconds, and as a share
	Sent, Received float64 // bytes a second, with the transport's headers
}

// newLine taps a link. Sent and received charge the state in its datagrams.
func newLine(in *Inspector, l *link.Link, sent, received func(*bitstats.Meter)) *line {
	ln := &line{
		ledger: in.ledger, link: l, sampledAt: in.inst.Now,
		sent:     link.Measurer{Meter: in.ledger.sent, State: sent, Message: in.ledger.message},
		received: link.Measurer{Meter: in.ledger.received, State: received, Message: in.ledger.message},
	}
	ln.last.Sent.Bytes, ln.last.Received.Bytes = l.BytesSent, l.BytesReceived
	l.Tap = &link.Tap{Sent: ln.Sent, Received: ln.Received, Note: ln.Noted}
	return ln
}

func (l *line) Sent(datagram []byte)     { l.ledger.audit(&l.sent, datagram) }
func (l *line) Received(datagram []byte) { l.ledger.audit(&l.received, datagram) }

func (l *line) Noted(note []byte) {
	if len(l.notes) < maxNotes && len(note) <= maxNoteBytes {
		l.notes = append(l.notes, note)
	}
}

// end lets go of the session, and keeps what was found.
func (l *line) end() {
	if l.link != nil {
		l.link.Tap = nil
	}
	l.link, l.sent, l.received, l.notes = nil, link.Measurer{}, link.Measurer{}, nil
}

func (l *line) sample(now time.Duration, stats func() replication.Stats) {
	passed := now - l.sampledAt
	if passed < sampleInterval {
		return
	}
	s := stats()
	l.Samples = keepLast(append(l.Samples, sample{
		RTT: s.RTT.Seconds() * 1000, Loss: s.Loss,
		Sent:     float64(s.Sent.Bytes-l.last.Sent.Bytes) / passed.Seconds(),
		Received: float64(s.Received.Bytes-l.last.Received.Bytes) / passed.Seconds(),
	}), maxSamples)
	l.Transport, l.last, l.sampledAt = s.Transport, s, now
}

func (l *line) mispredicted(m Misprediction) {
	l.mispredictions = keepLast(append(l.mispredictions, m), maxMispredictions)
}

// offence returns the entry for o's system and field, which starts as o with a count of 0; or nil if the list is full.
func (l *line) offence(o Offence) *Offence {
	i := slices.IndexFunc(l.offences, func(old Offence) bool {
		return old.Rule == o.Rule && old.System == o.System && old.Component == o.Component && old.Field == o.Field
	})
	if i < 0 {
		if i, o.Count = len(l.offences), 0; i == maxOffences {
			return nil
		}
		l.offences = append(l.offences, o)
	}
	return &l.offences[i]
}

func keepLast[T any](list []T, n int) []T { return slices.Delete(list, 0, max(0, len(list)-n)) }

package link

import (
	"slices"

	"github.com/oyako-net/oyako/replication/internal/bitstats"
)

// Tap is the inspector's callbacks on a link. They must not keep a datagram.
type Tap struct {
	// Sent and Received are given each datagram; Received before anything in it has been checked.
	Sent, Received func(datagram []byte)
	// Note is given each message from the other side's inspector.
	Note func(note []byte)
}

// Measurer runs the link's readers over the datagrams of one direction, and tells a meter what their bits were spent on.
type Measurer struct {
	Meter *bitstats.Meter
	// State measures a datagram's state, after the bit that says that there is one.
	State func(*bitstats.Meter)
	// Message returns the item of the message that starts with head. Head is empty if its first fragment was not seen.
	Message func(m *bitstats.Meter, channel int, head []byte) bitstats.Item

	fragments fragmentList
	long      []longMessage // the latest messages of several fragments
}

// longMessage remembers a message's item for its later fragments, since only the first says what the message is.
type longMessage struct {
	first fragmentID
	item  bitstats.Item
}

const maxLongMessages = 32

// Measure charges every bit of a datagram to an item of the meter.
func (m *Measurer) Measure(datagram []byte) {
	meter, r := m.Meter, &m.Meter.Reader
	meter.Open(datagram)
	defer meter.Close()

	readHeader(r, new(ackRanges), 0, 0)
	meter.ChargeBits(bitstats.Headers, 8+seqBits)
	meter.Charge(bitstats.Acks)
	if r.Bool() {
		m.State(meter)
	}
	meter.Charge(bitstats.Headers)

	m.fragments.read(r)
	if r.Failed() {
		return
	}
	for _, f := range m.fragments.list {
		meter.ChargeBits(m.itemOf(f), 8*(f.to-f.from))
	}
	meter.ChargeBits(bitstats.Headers, 1) // the bit that ends the list
	meter.Charge(bitstats.Fragments)
}

func (m *Measurer) itemOf(f incomingFragment) bitstats.Item {
	first := fragmentID{f.channel, (f.seq - int64(f.index)) & (1<<fragmentSeqBits - 1)}
	if f.index > 0 {
		if i := slices.IndexFunc(m.long, func(l longMessage) bool { return l.first == first }); i >= 0 {
			return m.long[i].item
		}
		return m.Message(m.Meter, f.channel, nil)
	}
	item := m.Message(m.Meter, f.channel, m.fragments.bytes[f.from:f.to])
	if f.after > 0 {
		m.long = append(m.long, longMessage{first, item})
		m.long = slices.Delete(m.long, 0, max(0, len(m.long)-maxLongMessages))
	}
	return item
}

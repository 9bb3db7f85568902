package link

import (
	"slices"

	"github.com/oyako-net/oyako/replication/internal/bitstats"
)

// Tap is the inspector's callbacks on a link. They may not keep a datagram.
type Tap struct {
	// Sent and Received are given each datagram; Received before anything in it has been checked.
	Sent, Received func(datagram []byte)
	// Note is given what the other side's inspector says.
	Note func(note []byte)
}

// Measurer runs the link's readers over the datagrams of one direction, and tells a meter what their bits were spent on.
type Measurer struct {
	Meter *bitstats.Meter
	// State measures a datagram's state, after the bit that says that there is one.
	State func(*bitstats.Meter)
	// Message returns the item of the message that starts with head, which is empty if its first fragment was not seen.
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

// Measure charges every bit of a datagram.
func (m *Measurer) Measure(datagram []byte) {
	meter, r := m.Meter, &m.Meter.Reader
	meter.Open(datagram)
	defer meter.Close()

	readHeader(r, new(acks), 0, 0)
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
	for _, a := range m.fragments.list {
		meter.ChargeBits(m.itemOf(a), 8*(a.to-a.from))
	}
	meter.ChargeBits(bitstats.Headers, 1) // the bit that ends the list
	meter.Charge(bitstats.Fragments)
}

func (m *Measurer) itemOf(a arrival) bitstats.Item {
	first := fragmentID{a.channel, (a.seq - int64(a.index)) & (1<<fragmentBits - 1)}
	if a.index > 0 {
		if i := slices.IndexFunc(m.long, func(l longMessage) bool { return l.first == first }); i >= 0 {
			return m.long[i].item
		}
		return m.Message(m.Meter, a.channel, nil)
	}
	item := m.Message(m.Meter, a.channel, m.fragments.bytes[a.from:a.to])
	if a.after > 0 {
		m.long = append(m.long, longMessage{first, item})
		m.long = slices.Delete(m.long, 0, max(0, len(m.long)-maxLongMessages))
	}
	return item
}

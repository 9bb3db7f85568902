package link

import (
	"math"

	"github.com/oyako-net/oyako/replication/internal/bitstats"
)

// Tap follows a link for an inspector. It may not keep a datagram.
type Tap interface {
	Sent(datagram []byte)
	// Received hears of a datagram before anything of it is believed.
	Received(datagram []byte)
	// Noted is given what the other side's inspector says.
	Noted(note []byte)
}

// Auditor charges the datagrams of one direction of a link.
type Auditor struct {
	Bill *bitstats.Meter
	// State charges a datagram's state, after its first bit.
	State func(*bitstats.Meter)
	// Message returns the item of the message that starts with some bytes.
	Message func(b *bitstats.Meter, channel int, head []byte) bitstats.Item

	// The latest messages of several fragments: only the first of those says what it is.
	long [32]struct {
		first fragmentID
		item  bitstats.Item
	}
	longs int
	data  []byte
}

// Audit charges every bit of a datagram.
func (a *Auditor) Audit(datagram []byte) {
	b := a.Bill
	b.Open(datagram)
	defer b.Close()
	if b.Read(8) != Version {
		return
	}
	b.Skip(seqBits)
	if b.Charge(bitstats.Headers); b.Bool() {
		// Its 16-bit number is taken to lie just before the next, whatever that is.
		new(acks).read(&b.Reader, int64(b.Peek()&(1<<seqBits-1))+1)
	}
	if b.Charge(bitstats.Acks); b.Bool() {
		a.State(b)
	}
	b.Charge(bitstats.Headers)
	for id := (fragmentID{}); b.Bool() && !b.Failed(); {
		a.fragment(&id)
	}
	b.Charge(bitstats.Headers)
}

func (a *Auditor) fragment(id *fragmentID) {
	b, index, after := a.Bill, uint64(0), uint64(0)
	if id.seq++; !b.Bool() {
		*id = fragmentID{b.Below(math.MaxInt32), int64(b.Read(fragmentBits))}
	}
	if !b.Bool() {
		index, after = b.Uint(), b.Uint()
	}
	length := int(b.Read(8))
	b.Charge(bitstats.Fragments)
	a.data = b.Data(a.data[:0], length)
	first := fragmentID{id.channel, (id.seq - int64(index)) & (1<<fragmentBits - 1)}
	for _, m := range a.long[:min(a.longs, len(a.long))] {
		if index > 0 && m.first == first {
			b.Charge(m.item)
			return
		}
	}
	if index > 0 {
		a.data = a.data[:0]
	}
	item := a.Message(b, id.channel, a.data)
	if b.Charge(item); index == 0 && after > 0 {
		m := &a.long[a.longs%len(a.long)]
		m.first, m.item = first, item
		a.longs++
	}
}

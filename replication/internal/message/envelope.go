package message

import (
	"encoding/binary"

	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/internal/link"
)

const (
	// FirstChannel is the link's channel for the game's first channel.
	FirstChannel = 2
	maxAwaited   = 1024 // further references are not waited for
	// MaxEnvelope bounds an encoded envelope, in bytes.
	MaxEnvelope = plan.MaxMessageBytes + 64 + binary.MaxVarintLen32*maxAwaited
)

// Channels lists the link's channels for a game's messages, from FirstChannel on.
func Channels(p *plan.Plan) (channels []link.Channel) {
	for _, d := range p.Channels {
		channels = append(channels, link.Channel{Delivery: d, MaxIn: MaxEnvelope})
	}
	return channels
}

// Envelope is an encoded message, with its address and the entities that it waits for.
type Envelope struct {
	Message *plan.Message
	Target  uint32 // an entity's id, or 0
	// Awaited are the entities that the recipient must have first, unless it learns that they had gone by Snapshot.
	Awaited        []uint32
	Snapshot, Tick int64 // when it was sent
	Body           []byte
}

// Channel returns the link's channel for the message.
func (e *Envelope) Channel() int { return FirstChannel + e.Message.Channel }

// Bytes encodes the envelope. The layout is in doc.go.
func (e *Envelope) Bytes() []byte {
	data := make([]byte, 0, len(e.Body)+8)
	for _, v := range [...]int{e.Message.WireIndex, int(e.Target), len(e.Awaited)} {
		data = binary.AppendUvarint(data, uint64(uint32(v)))
	}
	if len(e.Awaited) > 0 {
		data = binary.AppendUvarint(binary.AppendUvarint(data, uint64(e.Snapshot)), uint64(e.Tick))
	}
	for _, id := range e.Awaited {
		data = binary.AppendUvarint(data, uint64(id))
	}
	return append(data, e.Body...)
}

// Read reads what [Envelope.Bytes] wrote. The envelope keeps data.
func Read(p *plan.Plan, channel int, data []byte) (e Envelope, err error) {
	next := func(limit uint64) uint64 {
		v, n := binary.Uvarint(data)
		if n <= 0 || v >= limit {
			err = link.ErrMalformed
			return 0
		}
		data = data[n:]
		return v
	}
	index := next(uint64(len(p.OnWire)))
	target := next(1 << 32)
	count := next(maxAwaited + 1)
	if count > 0 {
		e.Snapshot = int64(next(1 << 53))
		e.Tick = int64(next(1 << 53))
	}
	for ; count > 0 && err == nil; count-- {
		e.Awaited = append(e.Awaited, uint32(next(1<<32)))
	}
	if err != nil || FirstChannel+p.OnWire[index].Channel != channel {
		return e, link.ErrMalformed
	}
	e.Message, e.Target, e.Body = p.OnWire[index], uint32(target), data
	return e, nil
}

// PeekType returns the type of the message whose envelope starts with head, or nil if head names none.
func PeekType(p *plan.Plan, head []byte) *plan.Message {
	index, n := binary.Uvarint(head)
	if n <= 0 || index >= uint64(len(p.OnWire)) {
		return nil
	}
	return p.OnWire[index]
}

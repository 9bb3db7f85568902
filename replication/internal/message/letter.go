// Package message carries a game's messages over a link, and keeps each from
// arriving before the entities that it is addressed or refers to.
//
// A letter is, in unsigned varints,
//
//	message  its index
//	target   an entity's id, or 0
//	awaited  a count; if it is not 0, the snapshot and tick of sending, and so many ids
//	body     MessagePack
package message

import (
	"encoding/binary"

	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/internal/link"
)

const (
	// FirstChannel is the link's channel for the plan's first.
	FirstChannel = 2
	maxAwaited   = 1024 // further references are not waited for
	// MaxEnvelope bounds a letter's bytes.
	MaxEnvelope = plan.MaxMessage + 64 + binary.MaxVarintLen32*maxAwaited
)

// Channels lists the link's channels for a game's messages, from FirstChannel on.
func Channels(p *plan.Plan) (channels []link.Channel) {
	for _, d := range p.Channels {
		channels = append(channels, link.Channel{Delivery: link.Delivery(d), MaxIn: MaxEnvelope})
	}
	return channels
}

// Envelope is one message on its way.
type Envelope struct {
	Message *plan.Message
	Target  uint32
	// Awaited are the entities that the recipient is to have first, or else learn to have gone by Snapshot.
	Awaited        []uint32
	Snapshot, Tick int64
	Body           []byte
}

// Channel returns the link's channel for the letter.
func (l *Envelope) Channel() int { return FirstChannel + l.Message.Channel }

// Bytes encodes the letter.
func (l *Envelope) Bytes() []byte {
	data := make([]byte, 0, len(l.Body)+8)
	for _, v := range [...]int{l.Message.Index, int(l.Target), len(l.Awaited)} {
		data = binary.AppendUvarint(data, uint64(uint32(v)))
	}
	if len(l.Awaited) > 0 {
		data = binary.AppendUvarint(binary.AppendUvarint(data, uint64(l.Snapshot)), uint64(l.Tick))
	}
	for _, id := range l.Awaited {
		data = binary.AppendUvarint(data, uint64(id))
	}
	return append(data, l.Body...)
}

// Read undoes Letter.Bytes. The letter keeps data.
func Read(p *plan.Plan, channel int, data []byte) (l Envelope, err error) {
	next := func(limit uint64) uint64 {
		v, n := binary.Uvarint(data)
		if n <= 0 || v >= limit {
			err = link.ErrMalformed
			return 0
		}
		data = data[n:]
		return v
	}
	index, target, count := next(uint64(len(p.Messages))), next(1<<32), next(maxAwaited+1)
	if count > 0 {
		l.Snapshot, l.Tick = int64(next(1<<53)), int64(next(1<<53))
	}
	for ; count > 0 && err == nil; count-- {
		l.Awaited = append(l.Awaited, uint32(next(1<<32)))
	}
	if err != nil || FirstChannel+p.Messages[index].Channel != channel {
		return l, link.ErrMalformed
	}
	l.Message, l.Target, l.Body = p.Messages[index], uint32(target), data
	return l, nil
}

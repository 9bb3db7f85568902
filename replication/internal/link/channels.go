package link

import (
	"errors"
	"slices"
	"time"

	"github.com/oyako-net/oyako/internal/codec/bitio"
)

const (
	// fragmentBytes lets one fragment fit the smallest datagram, and five nearly fill the usual one.
	fragmentBytes = 224
	fragmentCost  = 48   // bytes that keeping a fragment is reckoned to take besides
	fragmentSpan  = 8192 // how far a channel may run ahead of its oldest missing fragment
	// fragmentBits tells a fragment from any other that a late datagram may carry, at hundreds a datagram.
	fragmentBits = 24
	// MaxQueued bounds the bytes of messages that wait on the game's channels of one link, on either side.
	MaxQueued = 4 << 20
)

// ErrQueueFull is returned for a message beyond MaxQueued.
var ErrQueueFull = errors.New("message queue is full")

// Delivery is what a channel promises.
type Delivery uint8

// The deliveries.
const (
	Ordered    Delivery = iota // once, in order
	Unordered                  // once
	Unreliable                 // at most once
	Sequenced                  // at most once, and never after a later one
)

func (d Delivery) reliable() bool { return d <= Unordered }

// Channel describes one stream of messages.
type Channel struct {
	Delivery Delivery
	// MaxIn is the longest message that may be received.
	MaxIn int
	// Internal channels belong to the framework, which keeps their queues short itself.
	// They do not count towards MaxQueued, and may hold twice MaxIn and a margin.
	Internal bool
}

// channels is all the channels of a link.
type channels struct {
	out    []outbox
	in     []inbox
	queued int // cost of what is in the game's outboxes
	turn   int // the channel that goes first in the next datagram
	ledger SentLog[fragmentID]

	heldReliable, heldUnreliable int // cost of what is in the game's reliable inboxes, and in all unreliable ones

	arrived fragmentList // of the datagram being read
}

type fragmentID struct {
	channel int
	seq     int64
}

func (p *channels) init(channels []Channel, first int64) {
	for _, c := range channels {
		p.out = append(p.out, outbox{Channel: c, fragments: queue[fragment]{start: first}, fresh: first})
		p.in = append(p.in, inbox{Channel: c, next: first})
	}
}

// Send queues a message, which the link keeps. It returns a mark for Sent and Delivered.
func (l *Link) Send(channel int, message []byte) (mark int64, err error) {
	o, cost := &l.channels.out[channel], costOf(len(message))
	if !o.Internal {
		if l.channels.queued+cost > MaxQueued {
			return 0, ErrQueueFull
		}
		l.channels.queued += cost
	}
	o.push(message, cost)
	return o.fragments.end(), nil
}

func costOf(bytes int) int { return bytes + fragmentCost*max(1, (bytes+fragmentBytes-1)/fragmentBytes) }

// Sent reports whether a message, and all before it on its channel, have gone out at least once.
func (l *Link) Sent(channel int, mark int64) bool { return l.channels.out[channel].fresh >= mark }

// Delivered reports whether the other side has a reliable message, and all before it on its channel.
func (l *Link) Delivered(channel int, mark int64) bool {
	return l.channels.out[channel].fragments.start >= mark
}

// Backlog returns roughly the bytes on a channel that are not yet delivered.
func (l *Link) Backlog(channel int) int { return l.channels.out[channel].cost }

// Undelivered counts the reliable messages on the game's channels that are not known to have arrived.
func (l *Link) Undelivered() (n int) {
	for i := range l.channels.out {
		if o := &l.channels.out[i]; !o.Internal && o.Delivery.reliable() {
			n += o.messages
		}
	}
	return n
}

// prepare finds what is due, and returns roughly how many bytes that is.
func (p *channels) prepare(now, timeout time.Duration, channels int) (bytes int) {
	for i := range p.out[:channels] {
		o := &p.out[i]
		o.expire(now, timeout)
		p.release(o)
		bytes += min(o.due()*fragmentBytes, o.cost)
	}
	return bytes
}

func (p *channels) ready(channels int) bool {
	for i := range p.out[:channels] {
		if _, ok := p.out[i].peek(); ok {
			return true
		}
	}
	return false
}

func (p *channels) busy() bool {
	for i := range p.out {
		if p.out[i].fragments.count > 0 {
			return true
		}
	}
	return false
}

func (p *channels) release(o *outbox) {
	if freed := o.trim(); !o.Internal {
		p.queued -= freed
	}
}

// fill adds fragments while w stays within limit bits. Channels take turns to
// go first, so that a long message holds up no other channel.
func (p *channels) fill(w *bitio.Writer, limit int, datagram int64, now time.Duration, channels int) (resent int64) {
	last, first := fragmentID{channel: -1}, p.turn
	for n := range channels {
		c := (first + n) % channels
		o := &p.out[c]
		for seq, ok := o.peek(); ok; seq, ok = o.peek() {
			id, f, before := fragmentID{c, seq}, o.fragments.at(seq), w.Len()
			if writeFragment(w, id, last, f); w.Len() >= limit {
				w.Truncate(before)
				break
			}
			if last.channel < 0 {
				p.turn = c + 1
			}
			if last = id; o.sent(seq, now) {
				resent++
			}
			if o.Delivery.reliable() {
				p.ledger.Add(datagram, id)
			}
		}
		p.release(o)
	}
	w.Bool(false)
	return resent
}

// check completes the numbers of the fragments that have been read, and holds them to the
// limits of the first so many channels. It returns how many messages end among them.
func (p *channels) check(channels int) (messages int, err error) {
	for i := range p.arrived.list {
		a := &p.arrived.list[i]
		if a.channel >= channels {
			return 0, ErrMalformed
		}
		in := &p.in[a.channel]
		a.seq = bitio.Unwrap(uint64(a.seq), fragmentBits, in.next)
		length, most := a.to-a.from, in.MaxIn/fragmentBytes+1
		switch {
		case length > fragmentBytes, a.after > 0 && length < fragmentBytes, // all but a message's last are full
			a.after >= most-a.index, a.index*fragmentBytes+length > in.MaxIn,
			in.Delivery.reliable() && a.seq >= in.next+fragmentSpan:
			return 0, ErrMalformed
		case a.after == 0:
			messages++
		}
	}
	return messages, nil
}

// needsAck reports whether the datagram being read has a fragment that its sender would repeat.
func (p *channels) needsAck() bool {
	return slices.ContainsFunc(p.arrived.list, func(a arrival) bool { return p.in[a.channel].Delivery.reliable() })
}

func (p *channels) accept(deliver func(channel int, message []byte)) error {
	for _, a := range p.arrived.list {
		in := &p.in[a.channel]
		before := in.cost
		err := in.take(a, p.arrived.bytes[a.from:a.to], func(message []byte) { deliver(a.channel, message) })
		if err != nil {
			return err
		}
		switch grown := in.cost - before; {
		case !in.Delivery.reliable():
			if p.heldUnreliable += grown; p.heldUnreliable > MaxQueued {
				p.dropUnreliable()
			}
		case in.Internal:
			if in.cost > 2*costOf(in.MaxIn)+MaxQueued {
				return ErrMalformed
			}
		default:
			if p.heldReliable += grown; p.heldReliable > MaxQueued {
				return ErrMalformed // more than the sender may have queued
			}
		}
	}
	return nil
}

// dropUnreliable gives up on the messages that lost a fragment.
func (p *channels) dropUnreliable() {
	for i := range p.in {
		if in := &p.in[i]; !in.Delivery.reliable() {
			in.pieces, in.partials, in.cost = nil, nil, 0
		}
	}
	p.heldUnreliable = 0
}

func (p *channels) acked(datagram int64) {
	p.ledger.Each(datagram, func(id fragmentID) {
		if o := &p.out[id.channel]; o.fragments.has(id.seq) {
			o.fragments.at(id.seq).done = true
			p.release(o)
		}
	})
}

func (p *channels) forgetBefore(datagram int64) { p.ledger.ForgetBefore(datagram) }

package link

import (
	"errors"
	"time"

	"github.com/oyako-net/oyako/internal/codec/bitio"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// MaxQueued bounds the cost of the messages that wait on the game's channels of one link, on either side.
// A message's cost estimates its memory: its bytes, and fragmentCost for each fragment.
const MaxQueued = 4 << 20

// ErrQueueFull is returned for a message beyond MaxQueued.
var ErrQueueFull = errors.New("message queue is full")

// Channel configures one stream of messages.
type Channel struct {
	Delivery plan.Delivery
	// MaxIn is the longest message that may be received, in bytes.
	MaxIn int
	// Internal channels belong to the framework, which keeps their queues short itself. They do not count
	// towards MaxQueued, so Send never fails on them. Their receiver buffers up to twice MaxIn and a margin.
	Internal bool
}

// channelSet is all the channels of a link. It shares datagrams between them, and bounds their memory.
// A parameter named enabled is how many of them, from the first, may be used.
type channelSet struct {
	out       []sendChannel
	pending   int                 // cost of what all channels have yet to deliver; while it is 0, none is looked at
	queued    int                 // the game's channels' part of that
	nextFirst int                 // the channel that goes first in the next datagram
	sentLog   SentLog[fragmentID] // the reliable fragments in each datagram

	in                 []receiveChannel
	bufferedReliable   int          // cost of the undelivered fragments on the game's reliable channels
	bufferedUnreliable int          // and on all unreliable ones
	incoming           fragmentList // of the datagram being read
}

// Send queues a message, which the link keeps. It returns a mark, which is the
// position of the message's end on its channel, to be passed to Sent and Delivered.
func (l *Link) Send(channel int, message []byte) (mark int64, err error) {
	out, cost := &l.channels.out[channel], costOf(len(message))
	if !out.Internal {
		if l.channels.queued+cost > MaxQueued {
			return 0, ErrQueueFull
		}
		l.channels.queued += cost
	}
	l.channels.pending += cost
	out.push(message, cost)
	return out.fragments.end(), nil
}

// Sent reports whether a message, and all before it on its channel, have been sent at least once.
func (l *Link) Sent(channel int, mark int64) bool { return l.channels.out[channel].firstUnsent >= mark }

// Delivered reports whether the other side has a reliable message, and all before it on its channel.
func (l *Link) Delivered(channel int, mark int64) bool {
	return l.channels.out[channel].fragments.start >= mark
}

// Backlog returns the cost, which is roughly the bytes, of a channel's undelivered messages.
func (l *Link) Backlog(channel int) int { return l.channels.out[channel].cost }

// Undelivered counts the reliable messages on the game's channels that are not known to have arrived.
func (l *Link) Undelivered() (n int) {
	for i := range l.channels.out {
		if out := &l.channels.out[i]; !out.Internal && out.Delivery.Reliable() {
			n += out.messages
		}
	}
	return n
}

// Busy reports whether there are datagrams to acknowledge, or fragments that are unsent or unacknowledged.
func (l *Link) Busy() bool { return l.channels.pending > 0 || l.received.ackPending }

// prepare applies the timeouts, and returns roughly how many bytes are then due to be sent.
func (s *channelSet) prepare(now, timeout time.Duration, enabled int) (bytes int) {
	if s.pending == 0 {
		return 0
	}
	for i := range s.out[:enabled] {
		out := &s.out[i]
		if out.Delivery.Reliable() {
			out.markOverdue(now, timeout)
		} else {
			out.dropExpired(now)
		}
		s.release(out)
		if _, ok := out.peek(); ok {
			due := out.overdue + int(out.fragments.end()-out.firstUnsent) // fragments, at most
			bytes += min(due*fragmentBytes, out.cost)
		}
	}
	return bytes
}

// ready reports whether there is a fragment to send.
func (s *channelSet) ready(enabled int) bool {
	if s.pending == 0 {
		return false
	}
	for i := range s.out[:enabled] {
		if _, ok := s.out[i].peek(); ok {
			return true
		}
	}
	return false
}

// release frees the fragments that a channel has finished with.
func (s *channelSet) release(out *sendChannel) {
	freed := out.trim()
	s.pending -= freed
	if !out.Internal {
		s.queued -= freed
	}
}

// fill adds fragments while w stays within limit bits. Channels take turns to
// go first, so that a long message holds up no other channel.
func (s *channelSet) fill(w *bitio.Writer, limit int, datagram int64, now time.Duration, enabled int) (resent int64) {
	last, first := fragmentID{channel: -1}, s.nextFirst
	for n := 0; n < enabled && s.pending > 0; n++ {
		channel := (first + n) % enabled
		out := &s.out[channel]
		for seq, ok := out.peek(); ok; seq, ok = out.peek() {
			id, before := fragmentID{channel, seq}, w.Len()
			writeFragment(w, id, last, out.fragments.at(seq))
			if w.Len() >= limit {
				w.Truncate(before)
				break
			}
			if last.channel < 0 {
				s.nextFirst = channel + 1
			}
			last = id
			if seq < out.firstUnsent {
				resent++
			}
			out.markSent(seq, now)
			if out.Delivery.Reliable() {
				s.sentLog.Add(datagram, id)
			}
		}
		s.release(out)
	}
	w.Bool(false)
	return resent
}

// onAck marks the reliable fragments of a datagram as done, and tells the state's sender.
func (l *Link) onAck(datagram int64) {
	l.channels.sentLog.Each(datagram, func(id fragmentID) {
		if out := &l.channels.out[id.channel]; out.fragments.has(id.seq) {
			out.fragments.at(id.seq).done = true
			l.channels.release(out)
		}
	})
	if l.OnAck != nil {
		l.OnAck(datagram)
	}
}

// validate unwraps the numbers of the incoming fragments, and checks them against
// their channels' limits. It returns how many messages end among them.
func (s *channelSet) validate(enabled int) (messages int, err error) {
	for i := range s.incoming.list {
		f := &s.incoming.list[i]
		if f.channel >= enabled {
			return 0, ErrMalformed
		}
		in := &s.in[f.channel]
		f.seq = bitio.Unwrap(uint64(f.seq), fragmentSeqBits, in.next)
		length, maxFragments := f.to-f.from, in.MaxIn/fragmentBytes+1
		switch {
		case length > fragmentBytes, f.after > 0 && length < fragmentBytes, // all but a message's last are full
			f.after >= maxFragments-f.index, f.index*fragmentBytes+length > in.MaxIn,
			in.Delivery.Reliable() && f.seq >= in.next+fragmentWindow:
			return 0, ErrMalformed
		case f.after == 0:
			messages++
		}
	}
	return messages, nil
}

// Accept has the datagram acknowledged in the next flush, and passes the messages that it
// completes to deliver, which may keep them. After an error the session cannot go on.
func (l *Link) Accept(now time.Duration, deliver func(channel int, message []byte)) error {
	l.received.add(l.seq, now)
	s := &l.channels
	for _, f := range s.incoming.list {
		in := &s.in[f.channel]
		l.received.ackUrgent = l.received.ackUrgent || in.Delivery.Reliable()
		before := in.cost
		err := in.receive(f, s.incoming.bytes[f.from:f.to], func(message []byte) { deliver(f.channel, message) })
		if err != nil {
			return err
		}
		switch growth := in.cost - before; {
		case !in.Delivery.Reliable():
			s.bufferedUnreliable += growth
			if s.bufferedUnreliable > MaxQueued {
				s.dropUnreliable()
			}
		case in.Internal:
			if in.cost > 2*costOf(in.MaxIn)+MaxQueued {
				return ErrMalformed
			}
		default:
			s.bufferedReliable += growth
			if s.bufferedReliable > MaxQueued {
				return ErrMalformed // more than the sender may have queued
			}
		}
	}
	return nil
}

// dropUnreliable discards every incomplete unreliable message, since it has probably lost a fragment.
func (s *channelSet) dropUnreliable() {
	for i := range s.in {
		if in := &s.in[i]; !in.Delivery.Reliable() {
			in.fragments, in.partials, in.cost = nil, nil, 0
		}
	}
	s.bufferedUnreliable = 0
}

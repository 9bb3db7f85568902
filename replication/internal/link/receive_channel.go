package link

import (
	"slices"

	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// receiveChannel is the receiving end of a channel. It drops duplicates, and reassembles and orders messages.
type receiveChannel struct {
	Channel
	// next is the first fragment that a reliable channel lacks, or one past the newest of an unreliable one.
	next int64
	// early holds the fragments beyond next that a reliable channel has seen, and whether each ends a message.
	early     map[int64]bool
	fragments map[int64][]byte // of undelivered messages, by sequence number
	cost      int              // of fragments
	// partials are the incomplete messages by their first fragment, unless the channel is Ordered.
	// Each buffered fragment belongs to exactly one, so the limit on fragments bounds them too.
	partials     map[int64]partialMessage
	assembled    int   // on an Ordered channel: how many fragments before next belong to an incomplete message
	deliveredEnd int64 // on a Sequenced channel: one past the last fragment delivered
}

// partialMessage says how many fragments a message has, and how many of them have come.
type partialMessage struct{ count, received int }

// receive takes a fragment, whose data it copies, and delivers the messages that are then due.
func (c *receiveChannel) receive(f incomingFragment, data []byte, deliver func([]byte)) error {
	if !c.Delivery.Reliable() {
		// Such a fragment is sent once, and a duplicate datagram does not get this far.
		c.next = max(c.next, f.seq+1)
		if c.Delivery == plan.Sequenced && f.seq < c.deliveredEnd {
			return nil
		}
		return c.deliverIfComplete(f, data, deliver)
	}

	if _, seen := c.early[f.seq]; seen || f.seq < c.next {
		return nil
	}
	if c.early == nil {
		c.early = map[int64]bool{}
	}
	c.early[f.seq] = f.after == 0
	if c.Delivery == plan.Ordered {
		c.buffer(f.seq, data)
	} else if err := c.deliverIfComplete(f, data, deliver); err != nil {
		return err
	}
	for isLast, seen := c.early[c.next]; seen; isLast, seen = c.early[c.next] {
		delete(c.early, c.next)
		c.next++
		if c.Delivery != plan.Ordered {
			continue
		}
		// Every fragment but a message's last is full.
		if c.assembled*fragmentBytes+len(c.fragments[c.next-1]) > c.MaxIn {
			return ErrMalformed
		}
		c.assembled++
		if isLast {
			message := c.reassemble(c.next-int64(c.assembled), c.assembled)
			c.assembled = 0
			deliver(message)
		}
	}
	return nil
}

// deliverIfComplete buffers a fragment, and delivers its message if all of that is then there.
func (c *receiveChannel) deliverIfComplete(f incomingFragment, data []byte, deliver func([]byte)) error {
	first, count := f.seq-int64(f.index), f.index+f.after+1
	partial, begun := c.partials[first]
	if _, repeated := c.fragments[f.seq]; repeated || begun && partial.count != count {
		return ErrMalformed
	}
	c.buffer(f.seq, data)
	if partial.received+1 < count {
		if c.partials == nil {
			c.partials = map[int64]partialMessage{}
		}
		c.partials[first] = partialMessage{count, partial.received + 1}
		return nil
	}
	delete(c.partials, first)
	c.deliveredEnd = first + int64(count)
	deliver(c.reassemble(first, count))
	return nil
}

func (c *receiveChannel) buffer(seq int64, data []byte) {
	if c.fragments == nil {
		c.fragments = map[int64][]byte{}
	}
	c.fragments[seq] = slices.Clone(data)
	c.cost += len(data) + fragmentCost
}

// reassemble removes a complete message's fragments from the buffer, and returns the message.
func (c *receiveChannel) reassemble(first int64, count int) []byte {
	message := slices.Grow(c.fragments[first], (count-1)*fragmentBytes)
	delete(c.fragments, first)
	for seq := first + 1; seq < first+int64(count); seq++ {
		message = append(message, c.fragments[seq]...)
		delete(c.fragments, seq)
	}
	c.cost -= len(message) + count*fragmentCost
	if count > 1 && len(c.fragments) == 0 {
		c.fragments, c.partials = nil, nil // a map never shrinks
	}
	return message
}

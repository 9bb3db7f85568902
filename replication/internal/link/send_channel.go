package link

import "time"

// unreliableExpiry is how long an unreliable message may wait to be sent before it is dropped.
const unreliableExpiry = 500 * time.Millisecond

// sendChannel is the sending end of a channel. It splits messages into fragments, and resends the reliable ones.
type sendChannel struct {
	Channel
	fragments    queue[fragment] // by sequence number, from the oldest that is not done
	firstUnsent  int64
	inFlight     queue[int64] // the fragments that await an ack, least recently sent first
	overdue      int          // how many of inFlight, from the front, are to be resent
	firstUntimed int64        // the first unreliable fragment whose time of queueing is not yet set
	cost         int          // of the messages in fragments
	messages     int          // and their number
}

// fragment is a piece of a message that is being sent.
type fragment struct {
	data         []byte
	index, after int           // how many fragments of its message come before and after it
	cost         int           // of the whole message; set on its last fragment only
	at           time.Duration // when it was last sent or, if it is unreliable, queued
	done         bool          // acknowledged or, if it is unreliable, sent or dropped
}

func (c *sendChannel) push(message []byte, cost int) {
	count := fragmentCount(len(message))
	for i := range count {
		data := message[i*fragmentBytes : min((i+1)*fragmentBytes, len(message))]
		c.fragments.push(fragment{data: data, index: i, after: count - 1 - i})
	}
	c.fragments.at(c.fragments.end() - 1).cost = cost
	c.cost += cost
	c.messages++
}

// markOverdue schedules the reliable fragments that have waited too long for their acks to be resent.
func (c *sendChannel) markOverdue(now, timeout time.Duration) {
	for ; c.overdue < c.inFlight.count; c.overdue++ {
		seq := *c.inFlight.at(c.inFlight.start + int64(c.overdue))
		if !c.isDone(seq) && now-c.fragments.at(seq).at < timeout {
			break
		}
	}
}

// dropExpired drops the unreliable messages that have waited too long to be sent.
// One that is partly sent is kept, so that its first part is not wasted.
func (c *sendChannel) dropExpired(now time.Duration) {
	for c.firstUntimed = max(c.firstUntimed, c.firstUnsent); c.firstUntimed < c.fragments.end(); c.firstUntimed++ {
		c.fragments.at(c.firstUntimed).at = now
	}
	for c.firstUnsent < c.fragments.end() {
		f := c.fragments.at(c.firstUnsent)
		if f.index > 0 || now-f.at <= unreliableExpiry {
			break
		}
		for range f.after + 1 {
			c.markSent(c.firstUnsent, now)
		}
	}
}

func (c *sendChannel) isDone(seq int64) bool {
	return !c.fragments.has(seq) || c.fragments.at(seq).done
}

// peek returns the fragment to send next: an overdue one before a new one.
func (c *sendChannel) peek() (seq int64, ok bool) {
	for ; c.overdue > 0; c.overdue-- {
		seq = *c.inFlight.front()
		if !c.isDone(seq) {
			return seq, true
		}
		c.inFlight.pop()
	}
	return c.firstUnsent, c.firstUnsent < min(c.fragments.end(), c.fragments.start+fragmentWindow)
}

// markSent notes that the fragment that peek returned has been sent.
func (c *sendChannel) markSent(seq int64, now time.Duration) {
	if seq < c.firstUnsent {
		c.inFlight.pop()
		c.overdue--
	} else {
		c.firstUnsent++
	}
	f := c.fragments.at(seq)
	f.at = now
	f.done = !c.Delivery.Reliable()
	if !f.done {
		c.inFlight.push(seq)
	}
}

// trim drops the fragments at the front that are done, and returns the cost of the messages that they end.
func (c *sendChannel) trim() (freed int) {
	for c.fragments.count > 0 && c.fragments.front().done {
		if f := c.fragments.pop(); f.after == 0 {
			freed += f.cost
			c.messages--
		}
	}
	if c.fragments.count == 0 {
		c.inFlight.count, c.overdue = 0, 0 // all that it lists are done
	}
	c.cost -= freed
	return freed
}

package link

import "time"

// shelfLife is how long an unreliable message may wait for room.
const shelfLife = 500 * time.Millisecond

// outbox is the sending end of a channel.
type outbox struct {
	Channel
	fragments queue[fragment] // from the oldest that is not done
	fresh     int64           // the first that has never been sent
	flying    queue[int64]    // sent and not known to be done, oldest first
	overdue   int             // how many of flying, from the front, are to be sent again
	stamped   int64           // unreliable fragments before this know when they were queued
	cost      int
	messages  int
}

type fragment struct {
	data         []byte
	index, after int
	cost         int           // of the whole message, on its last fragment
	at           time.Duration // when it was last sent, or if unreliable queued
	done         bool
}

func (o *outbox) push(message []byte, cost int) {
	count := max(1, (len(message)+fragmentBytes-1)/fragmentBytes)
	for i := range count {
		o.fragments.push(fragment{data: message[i*fragmentBytes : min((i+1)*fragmentBytes, len(message))], index: i, after: count - 1 - i})
	}
	o.fragments.at(o.fragments.end() - 1).cost = cost
	o.cost += cost
	o.messages++
}

// expire marks what has waited too long for its ack, or drops what has waited too long for room.
func (o *outbox) expire(now, timeout time.Duration) {
	if !o.Delivery.reliable() {
		for o.stamped = max(o.stamped, o.fresh); o.stamped < o.fragments.end(); o.stamped++ {
			o.fragments.at(o.stamped).at = now
		}
		// A message that has begun to go out is finished, lest its first part be wasted.
		for o.fresh < o.fragments.end() && o.fragments.at(o.fresh).index == 0 && now-o.fragments.at(o.fresh).at > shelfLife {
			for range o.fragments.at(o.fresh).after + 1 {
				o.sent(o.fresh, now)
			}
		}
		return
	}
	for ; o.overdue < o.flying.count; o.overdue++ {
		seq := *o.flying.at(o.flying.start + int64(o.overdue))
		if !o.isDone(seq) && now-o.fragments.at(seq).at < timeout {
			break
		}
	}
}

func (o *outbox) isDone(seq int64) bool { return !o.fragments.has(seq) || o.fragments.at(seq).done }

// due returns at most how many fragments wait to be sent.
func (o *outbox) due() int {
	if _, ok := o.peek(); !ok {
		return 0
	}
	return o.overdue + int(o.fragments.end()-o.fresh)
}

// peek returns the fragment to send next: a lost one before a new one.
func (o *outbox) peek() (seq int64, ok bool) {
	for ; o.overdue > 0; o.overdue-- {
		if seq = *o.flying.front(); !o.isDone(seq) {
			return seq, true
		}
		o.flying.pop()
	}
	return o.fresh, o.fresh < min(o.fragments.end(), o.fragments.start+fragmentSpan)
}

// sent notes that what peek returned has gone out, and reports whether it had before.
func (o *outbox) sent(seq int64, now time.Duration) (again bool) {
	if again = seq < o.fresh; again {
		o.flying.pop()
		o.overdue--
	} else {
		o.fresh++
	}
	f := o.fragments.at(seq)
	if f.at, f.done = now, !o.Delivery.reliable(); !f.done {
		o.flying.push(seq)
	}
	return again
}

// trim drops the fragments at the front that are done, and returns the cost of the messages that they end.
func (o *outbox) trim() (freed int) {
	for o.fragments.count > 0 && o.fragments.front().done {
		if f := o.fragments.pop(); f.after == 0 {
			freed += f.cost
			o.messages--
		}
	}
	o.cost -= freed
	return freed
}

package link

import "slices"

// inbox is the receiving end of a channel.
type inbox struct {
	Channel
	// next is the first fragment that a reliable channel lacks, or one past the newest of any other.
	next int64
	// early holds the fragments beyond next that a reliable channel has seen, and whether each ends a message.
	early  map[int64]bool
	pieces map[int64][]byte // fragments of undelivered messages
	// partials are those messages by their first fragment, unless the channel is
	// ordered. Each piece counts towards exactly one, so pieces bounds them too.
	partials map[int64]partial
	begun    int   // on an ordered channel: how many before next await their message's end
	newest   int64 // on a Newest channel: one past the last fragment delivered
	cost     int   // of pieces
}

// partial says how many fragments a message has, and how many of them have come.
type partial struct{ count, held int }

// take files a fragment, whose data it copies, and delivers the messages that are then due.
func (in *inbox) take(a arrival, data []byte, deliver func([]byte)) error {
	if !in.Delivery.reliable() {
		// Such a fragment is sent once, and a doubled datagram does not get this far.
		in.next = max(in.next, a.seq+1)
		if in.Delivery == Sequenced && a.seq < in.newest {
			return nil
		}
		return in.complete(a, data, deliver)
	}

	if _, seen := in.early[a.seq]; seen || a.seq < in.next {
		return nil
	}
	if in.early == nil {
		in.early = map[int64]bool{}
	}
	in.early[a.seq] = a.after == 0
	if in.Delivery == Ordered {
		in.keep(a.seq, data)
	} else if err := in.complete(a, data, deliver); err != nil {
		return err
	}
	for ends, seen := in.early[in.next]; seen; ends, seen = in.early[in.next] {
		delete(in.early, in.next)
		in.next++
		if in.Delivery != Ordered {
			continue
		}
		// Every fragment but a message's last is full.
		if in.begun*fragmentBytes+len(in.pieces[in.next-1]) > in.MaxIn {
			return ErrMalformed
		}
		if in.begun++; ends {
			message := in.gather(in.next-int64(in.begun), in.begun)
			in.begun = 0
			deliver(message)
		}
	}
	return nil
}

// complete delivers a fragment's message as soon as all of it is there.
func (in *inbox) complete(a arrival, data []byte, deliver func([]byte)) error {
	first, count := a.seq-int64(a.index), a.index+a.after+1
	p, begun := in.partials[first]
	if _, repeated := in.pieces[a.seq]; repeated || begun && p.count != count {
		return ErrMalformed
	}
	in.keep(a.seq, data)
	if p.held+1 < count {
		if in.partials == nil {
			in.partials = map[int64]partial{}
		}
		in.partials[first] = partial{count, p.held + 1}
		return nil
	}
	delete(in.partials, first)
	in.newest = first + int64(count)
	deliver(in.gather(first, count))
	return nil
}

func (in *inbox) keep(seq int64, data []byte) {
	if in.pieces == nil {
		in.pieces = map[int64][]byte{}
	}
	in.pieces[seq] = slices.Clone(data)
	in.cost += len(data) + fragmentCost
}

// gather takes a message out of pieces, which holds all of it.
func (in *inbox) gather(first int64, count int) []byte {
	message := slices.Grow(in.pieces[first], (count-1)*fragmentBytes)
	delete(in.pieces, first)
	for seq := first + 1; seq < first+int64(count); seq++ {
		message = append(message, in.pieces[seq]...)
		delete(in.pieces, seq)
	}
	in.cost -= len(message) + count*fragmentCost
	if count > 1 && len(in.pieces) == 0 {
		in.pieces, in.partials = nil, nil // a map keeps its greatest size
	}
	return message
}

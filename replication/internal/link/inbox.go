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
	counts map[int64]int    // how many of them there are, by their message's first fragment
	begun  int64            // on an ordered channel: how many before next await their message's end
	newest int64            // on a Newest channel: one past the last fragment delivered
	cost   int              // of pieces
}

// take files a fragment, whose data it copies, and delivers the messages that are then due.
func (in *inbox) take(a arrival, data []byte, deliver func([]byte)) error {
	if in.early == nil {
		in.early = map[int64]bool{}
	}
	if in.pieces == nil {
		in.pieces, in.counts = map[int64][]byte{}, map[int64]int{}
	}
	if !in.Delivery.reliable() {
		// Such a fragment is sent once, and a doubled datagram does not get this far.
		in.next = max(in.next, a.seq+1)
		if in.Delivery == Newest && a.seq < in.newest {
			return nil
		}
		return in.complete(a, data, deliver)
	}

	if _, seen := in.early[a.seq]; seen || a.seq < in.next {
		return nil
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
		if in.begun++; ends {
			message, _ := in.gather(in.next-in.begun, in.begun)
			if in.begun = 0; len(message) > in.MaxIn {
				return ErrMalformed
			}
			deliver(message)
		}
	}
	return nil
}

// complete delivers a fragment's message as soon as all of it is there.
func (in *inbox) complete(a arrival, data []byte, deliver func([]byte)) error {
	first, count := a.seq-int64(a.index), a.index+a.after+1
	in.keep(a.seq, data)
	if in.counts[first]++; in.counts[first] < count {
		return nil
	}
	delete(in.counts, first)
	message, whole := in.gather(first, int64(count))
	if !whole || len(message) > in.MaxIn || len(in.counts) > len(in.pieces) {
		return ErrMalformed
	}
	in.newest = first + int64(count)
	deliver(message)
	return nil
}

func (in *inbox) keep(seq int64, data []byte) {
	in.pieces[seq] = slices.Clone(data)
	in.cost += len(data) + fragmentCost
}

func (in *inbox) gather(first, count int64) (message []byte, whole bool) {
	for seq := first; seq < first+count; seq++ {
		piece, ok := in.pieces[seq]
		if !ok {
			return nil, false
		}
		delete(in.pieces, seq)
		in.cost -= len(piece) + fragmentCost
		if seq == first {
			message = piece
		} else {
			message = append(message, piece...)
		}
	}
	return message, true
}

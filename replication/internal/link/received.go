package link

import (
	"math/bits"
	"time"
)

const (
	receiveWindow = 1024 // how many of the latest sequence numbers are remembered, to detect duplicates
	ackRepeats    = 8    // how many flushes repeat an ack
)

// receivedDatagrams records which datagrams have been accepted, and which of them still need an ack.
type receivedDatagrams struct {
	any        bool
	ackPending bool // one has been accepted since the last ack
	ackUrgent  bool // one of those had a reliable fragment, which its sender will repeat
	newest     int64
	newestAt   time.Duration
	// oldest is, for each recent flush, the oldest datagram accepted since the flush before.
	oldest  [ackRepeats]int64
	flushes uint
	seen    [receiveWindow / 64]uint64 // a ring of bits, by sequence number
}

// init marks the numbers before first as received, so that they are stale and newest is always a received one.
func (d *receivedDatagrams) init(first int64) {
	d.newest = first - 1
	for i := range d.seen {
		d.seen[i] = ^uint64(0)
	}
}

func (d *receivedDatagrams) bit(seq int64) (word *uint64, bit uint64) {
	return &d.seen[seq&(receiveWindow-1)>>6], 1 << (seq & 63)
}

// has reports whether a datagram was accepted, or is too old to tell.
func (d *receivedDatagrams) has(seq int64) bool {
	word, bit := d.bit(seq)
	return seq <= d.newest && (seq <= d.newest-receiveWindow || *word&bit != 0)
}

// rangeLength counts the datagrams in a row, from top down to oldest at most, that are all received or all missing.
// Both ends must lie within the window.
func (d *receivedDatagrams) rangeLength(top, oldest int64, received bool) int64 {
	for seq := top; seq >= oldest; seq -= seq&63 + 1 {
		word, _ := d.bit(seq)
		others := *word
		if received {
			others = ^others
		}
		others <<= 63 - seq&63 // the highest bit is now that of seq
		if others != 0 {
			return top - max(seq-int64(bits.LeadingZeros64(others)), oldest-1)
		}
	}
	return top - oldest + 1
}

func (d *receivedDatagrams) add(seq int64, now time.Duration) {
	if !d.any {
		for i := range d.oldest {
			d.oldest[i] = seq
		}
	}
	for skipped := max(d.newest+1, seq-receiveWindow); skipped < seq; skipped++ {
		word, bit := d.bit(skipped)
		*word &^= bit
	}
	if seq > d.newest {
		d.newest, d.newestAt = seq, now
	}
	word, bit := d.bit(seq)
	*word |= bit
	d.any, d.ackPending = true, true
	d.oldest[d.flushes%ackRepeats] = min(d.oldest[d.flushes%ackRepeats], seq)
}

// startAck notes that a flush is sending acks, and returns the oldest datagram that they should cover.
func (d *receivedDatagrams) startAck() (oldest int64) {
	oldest = d.newest
	for _, seq := range d.oldest {
		oldest = min(oldest, seq)
	}
	d.flushes++
	d.oldest[d.flushes%ackRepeats] = d.newest + 1
	d.ackPending, d.ackUrgent = false, false
	return max(oldest, d.newest-receiveWindow+1)
}

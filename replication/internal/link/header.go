package link

import (
	"time"

	"github.com/oyako-net/oyako/internal/codec/bitio"
)

const (
	// Version is the first byte of every datagram. Bump it with any change of the wire encoding.
	Version = 3
	// MaxHeader bounds a datagram's own bytes, before the state.
	MaxHeader = 12 + maxAckBits/8

	seqBits        = 16
	maxAckBits     = 384
	maxAckRanges   = maxAckBits * 2 / 3 // two ranges take at least three bits
	maxDelayMillis = 1<<12 - 1          // an ack that reports this delay is no use as an RTT sample
)

// writeHeader starts a datagram in the link's writer. The layout is in doc.go.
func (l *Link) writeHeader(seq int64) *bitio.Writer {
	l.w.Reset()
	l.w.Write(Version|uint64(seq)<<8, 8+seqBits)
	if l.w.Bool(l.opened == 0 && l.received.any) {
		l.received.writeAcks(l.w, l.now)
	}
	l.opened++
	return l.w
}

// readHeader reads what writeHeader wrote, and returns the datagram's sequence number. Of the
// numbers that 16 bits may stand for, it takes those nearest to nearSeq and nearAck.
func readHeader(r *bitio.Reader, acks *ackRanges, nearSeq, nearAck int64) (seq int64) {
	if r.Read(8) != Version {
		r.Fail()
	}
	seq = bitio.Unwrap(r.Read(seqBits), seqBits, nearSeq)
	if r.Bool() {
		acks.read(r, nearAck)
	}
	return seq
}

// writeAcks acknowledges what has been received during the last ackRepeats flushes, as far as maxAckBits allows.
func (d *receivedDatagrams) writeAcks(w *bitio.Writer, now time.Duration) {
	oldest := d.startAck()
	w.Write(uint64(d.newest), seqBits)
	w.Uint(uint64(min(max((now-d.newestAt).Milliseconds(), 0), maxDelayMillis)))
	limit, seq := w.Len()+maxAckBits-48, d.newest // leaves room for two more lengths
	// nextRange moves seq past a range, and returns its length less one.
	nextRange := func(received bool) uint64 {
		length := d.rangeLength(seq, oldest, received)
		seq -= length
		return uint64(length - 1)
	}
	for {
		w.Uint(nextRange(true))
		if seq < oldest || w.Len() > limit {
			break
		}
		missing := nextRange(false)
		if seq < oldest {
			break
		}
		w.Bool(true)
		w.Uint(missing)
	}
	w.Bool(false)
}

// ackRanges is what one datagram acknowledges.
type ackRanges struct {
	newest  int64
	delay   time.Duration        // from receiving the newest to sending this ack
	lengths [maxAckRanges]uint16 // counting down from newest: received, missing, received, ...
	count   int                  // of lengths; 0 if the datagram has no acks
}

// read reads what writeAcks wrote. It takes the newest to be the sequence number nearest to near.
func (a *ackRanges) read(r *bitio.Reader, near int64) {
	a.newest = bitio.Unwrap(r.Read(seqBits), seqBits, near)
	a.delay = time.Duration(r.Below(maxDelayMillis+1)) * time.Millisecond
	for left := receiveWindow; a.count < maxAckRanges; {
		length := r.Below(left) + 1
		left -= length
		a.lengths[a.count] = uint16(length)
		a.count++
		if a.count%2 == 1 && !r.Bool() {
			return
		}
	}
	r.Fail()
}

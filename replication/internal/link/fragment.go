package link

import (
	"math"

	"github.com/oyako-net/oyako/internal/codec/bitio"
)

// A message travels as fragments, numbered per channel. A fragment is
//
//	follows  1 bit: it is the next on the same channel; otherwise channel and number (24)
//	whole    1 bit; otherwise its index in the message, and how many come after
//	length   8 bits, and that many bytes

const (
	// fragmentBytes lets one fragment fit the smallest datagram, and five nearly fill the usual one.
	fragmentBytes  = 224
	fragmentCost   = 48   // the estimated bytes of bookkeeping for a stored fragment
	fragmentWindow = 8192 // how far a channel may run ahead of its oldest missing fragment
	// fragmentSeqBits tells a fragment from any other that a late datagram may carry, at hundreds a datagram.
	fragmentSeqBits = 24
)

// fragmentID is a fragment's channel, and its sequence number there.
type fragmentID struct {
	channel int
	seq     int64
}

func fragmentCount(bytes int) int { return max(1, (bytes+fragmentBytes-1)/fragmentBytes) }

// costOf estimates the memory that a message of so many bytes takes.
func costOf(bytes int) int { return bytes + fragmentCost*fragmentCount(bytes) }

// writeFragment writes a 1 bit and a fragment. Last is the one before it in the datagram.
func writeFragment(w *bitio.Writer, id, last fragmentID, f *fragment) {
	w.Bool(true)
	if !w.Bool(id == fragmentID{last.channel, last.seq + 1}) {
		w.Uint(uint64(id.channel))
		w.Write(uint64(id.seq), fragmentSeqBits)
	}
	if !w.Bool(f.index == 0 && f.after == 0) {
		w.Uint(uint64(f.index))
		w.Uint(uint64(f.after))
	}
	w.Write(uint64(len(f.data)), 8)
	bitio.Data(w, f.data)
}

// incomingFragment is a fragment that has been read but not yet accepted.
type incomingFragment struct {
	fragmentID       // its seq is only the low bits until channelSet.validate has unwrapped it
	index, after int // how many fragments of its message come before and after it
	from, to     int // its data in fragmentList.bytes
}

// fragmentList is the fragments of one datagram.
type fragmentList struct {
	list  []incomingFragment
	bytes []byte // their data, end to end
}

// read reads the fragments that writeFragment wrote, and the 0 bit after them.
func (l *fragmentList) read(r *bitio.Reader) {
	l.list, l.bytes = l.list[:0], l.bytes[:0]
	for r.Bool() {
		var f incomingFragment
		switch follows := r.Bool(); {
		case !follows:
			f.channel = r.Below(math.MaxInt32)
			f.seq = int64(r.Read(fragmentSeqBits))
		case len(l.list) == 0:
			r.Fail()
		default:
			f.fragmentID = l.list[len(l.list)-1].fragmentID
			f.seq++
		}
		if whole := r.Bool(); !whole {
			f.index = r.Below(math.MaxInt32)
			f.after = r.Below(math.MaxInt32)
		}
		f.from = len(l.bytes)
		l.bytes = r.Data(l.bytes, int(r.Read(8)))
		f.to = len(l.bytes)
		l.list = append(l.list, f)
	}
}

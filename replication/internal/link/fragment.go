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

func writeFragment(w *bitio.Writer, id, last fragmentID, f *fragment) {
	w.Bool(true)
	if !w.Bool(id == fragmentID{last.channel, last.seq + 1}) {
		w.Uint(uint64(id.channel))
		w.Write(uint64(id.seq), fragmentBits)
	}
	if !w.Bool(f.index == 0 && f.after == 0) {
		w.Uint(uint64(f.index))
		w.Uint(uint64(f.after))
	}
	w.Write(uint64(len(f.data)), 8)
	bitio.Data(w, f.data)
}

// arrival is a fragment that has been read but not yet accepted.
type arrival struct {
	fragmentID       // its seq is only the low bits until channels.check has completed it
	index, after int // how many fragments of its message come before and after it
	from, to     int // its data in fragmentList.bytes
}

// fragmentList is the fragments of one datagram.
type fragmentList struct {
	list  []arrival
	bytes []byte // their data, end to end
}

// read reads the fragments that writeFragment wrote, and the 0 bit after them.
func (l *fragmentList) read(r *bitio.Reader) {
	l.list, l.bytes = l.list[:0], l.bytes[:0]
	for r.Bool() {
		var a arrival
		switch follows := r.Bool(); {
		case !follows:
			a.channel = r.Below(math.MaxInt32)
			a.seq = int64(r.Read(fragmentBits))
		case len(l.list) == 0:
			r.Fail()
		default:
			a.fragmentID = l.list[len(l.list)-1].fragmentID
			a.seq++
		}
		if whole := r.Bool(); !whole {
			a.index = r.Below(math.MaxInt32)
			a.after = r.Below(math.MaxInt32)
		}
		a.from = len(l.bytes)
		l.bytes = r.Data(l.bytes, int(r.Read(8)))
		a.to = len(l.bytes)
		l.list = append(l.list, a)
	}
}

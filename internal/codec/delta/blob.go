package delta

import (
	"cmp"
	"math"

	"github.com/oyako-net/oyako/internal/codec/bitio"
)

// A blob travels as its difference from the baseline's. That is one bit for whether it has changed, and if it has:
//
//	head, tail  how many bytes it keeps from the old one's start and end
//	length      of the middle, which lies between those
//	edited      1 bit. After a 0 the middle's bytes follow, and after a 1 edits until the middle is full
//	edit        a count and so many new bytes; then, unless the middle is full, a copy from the old blob
//	copy        where it starts, less where the last copy would have got to by now; its length, less minCopy
//
// Head, tail and copies together are no longer than the old blob, so a blob grows only by bytes that are sent.

func encodeBlobs(w *bitio.Writer, blobs, old []string, maxEditBits int) {
	for i, blob := range blobs {
		if w.Bool(blob != old[i]) {
			encodeBlob(w, blob, old[i], cmp.Or(maxEditBits, math.MaxInt))
		}
	}
}

func encodeBlob(w *bitio.Writer, blob, old string, maxEditBits int) {
	head := commonPrefix(blob, old)
	tail := commonSuffix(blob[head:], old[head:])
	middle := blob[head : len(blob)-tail]
	w.Uint(uint64(head))
	w.Uint(uint64(tail))
	w.Uint(uint64(len(middle)))
	start := w.Len()
	if oldMiddle := old[head : len(old)-tail]; min(len(middle), len(oldMiddle)) >= minCopy {
		w.Bool(true)
		if writeEdits(w, middle, oldMiddle, min(8*len(middle), maxEditBits)) {
			return
		}
		w.Truncate(start)
	}
	w.Bool(false)
	bitio.Data(w, middle)
}

// writeEdits gives up, and reports false, once the edits take more than so many bits.
func writeEdits(w *bitio.Writer, middle, old string, maxBits int) bool {
	m, start := newMatcher(middle, old), w.Len()
	for m.at < len(middle) && w.Len()-start <= maxBits {
		next := m.next()
		w.Uint(uint64(next.at - m.at))
		bitio.Data(w, middle[m.at:next.at])
		if next.length == 0 {
			break
		}
		w.Int(int64(next.from - next.at - m.shift))
		w.Uint(uint64(next.length - minCopy))
		m.take(next)
	}
	return w.Len()-start <= maxBits
}

// decodeBlob reads a blob that has changed, after the bit that says so.
func decodeBlob(r *bitio.Reader, old string, limit int) string {
	head := r.Below(len(old) + 1)
	tail := r.Below(len(old) - head + 1)
	length := r.Below(limit - head - tail + 1)
	var middle []byte
	if r.Bool() {
		middle = readEdits(r, old[head:len(old)-tail], length)
	} else {
		middle = r.Data(nil, length)
	}
	if r.Failed() {
		return old
	}
	return old[:head] + string(middle) + old[len(old)-tail:]
}

func readEdits(r *bitio.Reader, old string, length int) []byte {
	middle := make([]byte, 0, min(length, len(old)))
	shift, allowance := int64(0), len(old)
	for len(middle) < length && !r.Failed() {
		middle = r.Data(middle, r.Below(length-len(middle)+1))
		if len(middle) == length {
			break
		}
		shift += r.Int()
		from, count := int64(len(middle))+shift, minCopy+r.Below(len(old)+1)
		if from < 0 || from > int64(len(old)-count) || count > min(allowance, length-len(middle)) {
			r.Fail()
			break
		}
		allowance -= count
		middle = append(middle, old[from:][:count]...)
	}
	return middle
}

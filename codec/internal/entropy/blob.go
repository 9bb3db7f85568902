package entropy

import "github.com/oyako-net/oyako/internal/bitio"

// A blob is one bit if it is unchanged. Otherwise it is the number of bytes kept
// from the old one's start and from its end, and the bytes between them.

func encodeBlobs(w *bitio.Writer, blobs, old []string) {
	for i, blob := range blobs {
		was := old[i]
		if !w.Bool(blob != was) {
			continue
		}
		shared := min(len(blob), len(was))
		head, tail := 0, 0
		for head < shared && blob[head] == was[head] {
			head++
		}
		for head+tail < shared && blob[len(blob)-1-tail] == was[len(was)-1-tail] {
			tail++
		}
		w.Uint(uint64(head))
		w.Uint(uint64(tail))
		w.Uint(uint64(len(blob) - head - tail))
		bitio.Data(w, blob[head:len(blob)-tail])
	}
}

func decodeBlobs(r *bitio.Reader, blobs, old []string, limits []int) {
	for i, was := range old {
		blobs[i] = was
		if !r.Bool() {
			continue
		}
		head := r.Below(len(was) + 1)
		tail := r.Below(len(was) - head + 1)
		middle := r.Data(nil, r.Below(limits[i]-head-tail+1))
		if !r.Failed() {
			blobs[i] = was[:head] + string(middle) + was[len(was)-tail:]
		}
	}
}

package delta

import "github.com/oyako-net/oyako/internal/codec/bitio"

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

// decodeBlob reads a blob that has changed, after the bit that says so.
func decodeBlob(r *bitio.Reader, old string, limit int) string {
	head := r.Below(len(old) + 1)
	tail := r.Below(len(old) - head + 1)
	middle := r.Data(nil, r.Below(limit-head-tail+1))
	if r.Failed() {
		return old
	}
	return old[:head] + string(middle) + old[len(old)-tail:]
}

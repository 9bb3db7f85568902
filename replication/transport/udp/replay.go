package udp

// windowSize is how far a datagram may be overtaken and still be taken, in sequence numbers.
const windowSize = 1024

// A replayWindow remembers which of the latest sequence numbers have been seen.
// Its zero value has seen none.
type replayWindow struct {
	newest uint64
	seen   [windowSize / 64]uint64 // bit n%windowSize stands for n, within the window
}

// expand returns the sequence number nearest to the newest that ends in the given bits.
func (w *replayWindow) expand(low uint32) uint64 {
	const unused = 32 - sequenceBits
	distance := int32((low-uint32(w.newest))<<unused) >> unused
	// Past either end of the range this wraps, to a number far from any in use.
	return w.newest + uint64(distance)
}

// fresh reports whether n is neither seen nor too old to tell.
func (w *replayWindow) fresh(n uint64) bool {
	if n > w.newest {
		return true
	}
	word, bit := w.slot(n)
	return w.newest-n < windowSize && *word&bit == 0
}

// mark records a fresh n, which must have been authenticated.
func (w *replayWindow) mark(n uint64) {
	if n > w.newest {
		for i := range min(n-w.newest, windowSize) {
			word, bit := w.slot(n - i)
			*word &^= bit
		}
		w.newest = n
	}
	word, bit := w.slot(n)
	*word |= bit
}

func (w *replayWindow) slot(n uint64) (word *uint64, bit uint64) {
	return &w.seen[n%windowSize/64], 1 << (n % 64)
}

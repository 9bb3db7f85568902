package udp

// windowSize is how many sequence numbers a datagram may be behind the newest and still be accepted.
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

// isNew reports whether n is neither seen nor too old to tell.
func (w *replayWindow) isNew(n uint64) bool {
	if n > w.newest {
		return true
	}
	word, bit := w.bitFor(n)
	return w.newest-n < windowSize && *word&bit == 0
}

// mark records a new n, which must have been authenticated.
func (w *replayWindow) mark(n uint64) {
	if n > w.newest {
		for i := range min(n-w.newest, windowSize) {
			word, bit := w.bitFor(n - i)
			*word &^= bit
		}
		w.newest = n
	}
	word, bit := w.bitFor(n)
	*word |= bit
}

func (w *replayWindow) bitFor(n uint64) (word *uint64, bit uint64) {
	return &w.seen[n%windowSize/64], 1 << (n % 64)
}

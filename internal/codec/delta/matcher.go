package delta

import "strings"

const (
	// minCopy is the shortest stretch that is worth a copy.
	minCopy = 6
	// longCopy is a stretch so long that no better one is looked for.
	longCopy = 64
	// probeBytes is how much of the new blob a search looks for, and nearBytes how far to each side it looks first.
	probeBytes, nearBytes = 8, 256
	// searchEffort bounds the bytes that searches go through, as a multiple of both blobs' lengths.
	searchEffort = 32
)

// match is a stretch of a new blob that the old one has too.
type match struct{ at, from, length int }

// matcher finds, from the start of a blob on, the stretches that it can copy from an old one. It allocates nothing, and takes linear time.
type matcher struct {
	blob, old string
	at        int // in blob: all before it is done
	shift     int // where the last copy lay in old, less where it lies in blob
	mainShift int // the same for the last long copy
	allowance int // how many more bytes may be copied
	effort    int // how many more may be searched
}

func newMatcher(blob, old string) matcher {
	return matcher{blob: blob, old: old, allowance: len(old), effort: searchEffort * (len(blob) + len(old))}
}

func (m *matcher) take(c match) {
	m.at, m.shift = c.at+c.length, c.from-c.at
	m.allowance -= c.length
	if c.length >= longCopy {
		m.mainShift = m.shift
	}
}

// next returns the next stretch to copy. If there is none, that is empty and at the blob's end.
func (m *matcher) next() match {
	best, end := match{at: len(m.blob)}, len(m.blob)-minCopy
	searchAt := m.at
	// Both the steps and the gaps between searches grow as more bytes go by without a match.
	for at := m.at; at <= end && best.length < longCopy && m.allowance >= minCopy; at += 1 + (at-m.at)/longCopy {
		// Most edits leave what follows where it was, or in step with the old blob's end.
		best = m.better(best, at, at+m.shift)
		best = m.better(best, at, at+m.mainShift)
		best = m.better(best, at, at+len(m.old)-len(m.blob))
		if at >= searchAt && best.length < longCopy {
			best = m.better(best, at, m.search(at))
			searchAt = at + 2 + (at-m.at)/4
		}
		if best.length > 0 {
			end = min(end, best.at+minCopy) // what starts later is the next copy
		}
	}
	return best
}

// search returns where the old blob has the bytes at a position, preferring a place near the expected one, or -1.
func (m *matcher) search(at int) int {
	if at+probeBytes > len(m.blob) || m.effort <= 0 {
		return -1
	}
	expected := min(max(at+m.mainShift, 0), len(m.old))
	near, far := max(expected-nearBytes, 0), min(expected+nearBytes, len(m.old))
	for _, part := range [...][2]int{{expected, far}, {near, expected}, {far, len(m.old)}, {0, near}} {
		i := strings.Index(m.old[part[0]:min(part[1]+probeBytes-1, len(m.old))], m.blob[at:at+probeBytes])
		if i >= 0 {
			m.effort -= i
			return part[0] + i
		}
		m.effort -= part[1] - part[0]
	}
	return -1
}

// better returns the match around two positions if that is longer than the best so far, and otherwise the best.
func (m *matcher) better(best match, at, from int) match {
	if from < 0 || from >= len(m.old) || m.old[from] != m.blob[at] || best.length > 0 && from-at == best.from-best.at {
		return best
	}
	before := commonSuffix(m.blob[m.at:at], m.old[:from])
	c := match{at - before, from - before, min(before+commonPrefix(m.blob[at:], m.old[from:]), m.allowance)}
	if c.length >= minCopy && (best.length == 0 || c.length > best.length) {
		return c
	}
	return best
}

// compareBlock is how many bytes are compared at a time, while they are equal.
const compareBlock = 64

func commonPrefix(a, b string) (n int) {
	shared := min(len(a), len(b))
	for n+compareBlock <= shared && a[n:n+compareBlock] == b[n:n+compareBlock] {
		n += compareBlock
	}
	for n < shared && a[n] == b[n] {
		n++
	}
	return n
}

func commonSuffix(a, b string) (n int) {
	shared := min(len(a), len(b))
	for n+compareBlock <= shared && a[len(a)-n-compareBlock:len(a)-n] == b[len(b)-n-compareBlock:len(b)-n] {
		n += compareBlock
	}
	for n < shared && a[len(a)-1-n] == b[len(b)-1-n] {
		n++
	}
	return n
}

package pack

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
)

const maxDepth = 32

var (
	errMalformed = errors.New("malformed MessagePack")
	errNotFinite = errors.New("a number is NaN or infinite")
	errTooDeep   = fmt.Errorf("MessagePack is nested more than %d deep", maxDepth)
)

// parseHeader reads the start of the value at data[at:]. It returns where the value's
// own bytes end and how many values it contains, which follow there.
func parseHeader(data []byte, at int) (end, children int, isMap bool, err error) {
	if at >= len(data) {
		return 0, 0, false, errMalformed
	}
	b := data[at]
	var width, extra int // bytes of a length that follows, and bytes besides those that it counts
	var n uint64
	container := false
	switch {
	case b < 0x80, b >= 0xe0, b == 0xc0, b == 0xc2, b == 0xc3: // small integers, nil, bools
	case b < 0xa0: // small maps and arrays
		n, container, isMap = uint64(b&15), true, b < 0x90
	case b < 0xc0: // short strings
		n = uint64(b & 31)
	case b == 0xc1:
		return 0, 0, false, errMalformed
	case b <= 0xc6: // bytes
		width = 1 << (b - 0xc4)
	case b <= 0xc9: // extensions
		width, extra = 1<<(b-0xc7), 1
	case b <= 0xcb: // floats
		extra = 4 << (b - 0xca)
	case b <= 0xd3: // integers
		extra = 1 << ((b - 0xcc) % 4)
	case b <= 0xd8: // extensions of a fixed size
		extra = 1 + 1<<(b-0xd4)
	case b <= 0xdb: // strings
		width = 1 << (b - 0xd9)
	default: // arrays and maps
		width, container, isMap = 2<<(b%2), true, b >= 0xde
	}
	end = at + 1 + width + extra
	if end > len(data) {
		return 0, 0, false, errMalformed
	}
	for _, digit := range data[at+1:][:width] {
		n = n<<8 | uint64(digit)
	}
	if isMap {
		n *= 2
	}
	if n > uint64(len(data)-end) { // every value takes at least a byte
		return 0, 0, false, errMalformed
	}
	if container {
		return end, int(n), isMap, nil
	}
	return end + int(n), 0, false, nil
}

// scanner checks encoded values, and puts the entries of maps in the order of
// their bytes, since Go's own order would make an unchanged map look changed.
type scanner struct {
	sortMaps, requireFinite bool
	entries                 []span // a stack, with the entries of each open map
	scratch                 []byte
}

// span is the bytes of one entry of a map.
type span struct{ from, to int }

// scan checks that data is one value whose lengths stay within data and whose nesting is
// bounded. If asked, it sorts maps in place, and refuses NaN and infinities.
func (s *scanner) scan(data []byte, sortMaps, finite bool) error {
	s.sortMaps, s.requireFinite, s.entries = sortMaps, finite, s.entries[:0]
	end, err := s.walk(data, 0, 0)
	return malformedUnless(end == len(data), err)
}

// notFinite reports whether a value is a float with every bit of its exponent set.
func notFinite(value []byte) bool {
	return value[0] == 0xca && value[1]&0x7f == 0x7f && value[2] >= 0x80 ||
		value[0] == 0xcb && value[1]&0x7f == 0x7f && value[2] >= 0xf0
}

// walk scans the value at data[start:], and returns where it ends.
func (s *scanner) walk(data []byte, start, depth int) (int, error) {
	if depth > maxDepth {
		return 0, errTooDeep
	}
	at, children, isMap, err := parseHeader(data, start)
	if s.requireFinite && err == nil && notFinite(data[start:at]) {
		return 0, errNotFinite
	}
	sorting := isMap && s.sortMaps && children > 2
	entry := at
	for i := 0; i < children && err == nil; i++ {
		at, err = s.walk(data, at, depth+1)
		if sorting && i%2 == 1 { // a map's children are key, value, key, value
			s.entries = append(s.entries, span{entry, at})
			entry = at
		}
	}
	if sorting && err == nil {
		s.sortLast(data, children/2)
	}
	return at, err
}

// sortLast reorders the n entries on top of the stack and pops them.
func (s *scanner) sortLast(data []byte, n int) {
	entries := s.entries[len(s.entries)-n:]
	start := entries[0].from
	slices.SortFunc(entries, func(a, b span) int { return bytes.Compare(data[a.from:a.to], data[b.from:b.to]) })
	s.scratch = s.scratch[:0]
	for _, e := range entries {
		s.scratch = append(s.scratch, data[e.from:e.to]...)
	}
	copy(data[start:], s.scratch)
	s.entries = s.entries[:len(s.entries)-n]
}

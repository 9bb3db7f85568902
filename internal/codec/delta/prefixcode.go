package delta

import (
	"math/bits"
	"slices"

	"github.com/oyako-net/oyako/internal/codec/bitio"
)

const (
	maxCodeBits = 9   // one table lookup decodes any code
	escape      = 256 // stands for every symbol without a code, which then follows raw
	numClasses  = 72  // size classes of residuals
	classBits   = 7   // of an escaped size class
	// maxLaneBits bounds what one lane adds to a record: an escaped mask, an escaped class and the raw bits.
	maxLaneBits = (maxCodeBits + VectorLanes) + (maxCodeBits + classBits) + 30
)

// shortCodeBits is how many bits of input a decode table is tried with first. They decide all but the rare
// codes, and index only the start of the table, so that the tables of many models stay in the cache together.
const shortCodeBits = 7

// classify splits a residual into a size class and a number of raw low
// bits. Residuals below 16 are classes of their own; above, each bit length has two classes.
func classify(residual uint32) (class uint8, raw uint) {
	s := classesByLength[bits.Len32(residual)]
	return s.base + uint8(residual>>(s.raw&31)), uint(s.raw)
}

// classesByLength is indexed by a residual's bit length. Its class is base, plus what is left without the raw bits.
var classesByLength = func() (t [33]struct{ base, raw uint8 }) {
	for n := uint8(5); n <= 32; n++ {
		t[n].base, t[n].raw = 2*n+4, n-2
	}
	return t
}()

// classRanges undoes classify: it has each class's leading bits, and how many raw bits follow them.
// Classes that do not exist read as a residual of 0.
var classRanges = func() (t [256]struct{ top, raw uint8 }) {
	for class := range uint8(numClasses) {
		t[class].top = class
		if class >= 16 {
			t[class].top, t[class].raw = 2|class&1, (class-10)/2
		}
	}
	return t
}()

// histogram counts symbols, the escape last.
type histogram [escape + 1]uint32

// codeLengths holds the bits in each symbol's code, 0 where it has none. The escape always has one.
type codeLengths [escape + 1]uint8

// prefixCode is a canonical prefix code, as lookup tables for both directions.
type prefixCode struct {
	encode []uint32                 // by symbol: bits<<8 | length; for an escaped one, the escape and the raw symbol
	decode [1 << maxCodeBits]uint16 // by the next bits of input: symbol<<4 | length
}

// newPrefixCode builds the code for symbols that take rawBits bits when escaped.
func newPrefixCode(l *codeLengths, rawBits int) *prefixCode {
	c := &prefixCode{encode: make([]uint32, 1<<rawBits)}
	for i := range c.decode {
		c.decode[i] = escape<<4 | maxCodeBits // for the bit patterns that an incomplete code leaves unused
	}
	var words [escape + 1]uint32
	next := uint16(0)
	for n := uint8(1); n <= maxCodeBits; n++ {
		next <<= 1
		for symbol, length := range l {
			if length != n {
				continue
			}
			word := bits.Reverse16(next) >> (16 - n)
			next++
			words[symbol] = uint32(word)
			for i := int(word); i < len(c.decode); i += 1 << n {
				c.decode[i] = uint16(symbol)<<4 | uint16(n)
			}
		}
	}
	for symbol := range c.encode {
		if n := l[symbol]; n > 0 {
			c.encode[symbol] = words[symbol]<<8 | uint32(n)
		} else {
			c.encode[symbol] = (words[escape]|uint32(symbol)<<l[escape])<<8 | uint32(int(l[escape])+rawBits)
		}
	}
	return c
}

// next decodes the symbol at the start of window and returns its length in bits.
func (c *prefixCode) next(window uint64, rawBits uint) (symbol uint8, n uint) {
	entry := c.decode[window&(1<<shortCodeBits-1)]
	if entry&15 > shortCodeBits {
		entry = c.decode[window&(1<<maxCodeBits-1)]
	}
	n = uint(entry & 15)
	if entry >= escape<<4 {
		return uint8(window >> n & (1<<rawBits - 1)), n + rawBits
	}
	return uint8(entry >> 4), n
}

// fit sets l to a Huffman code for h, leaving the rarest symbols to the escape.
func (l *codeLengths) fit(h *histogram) {
	total := uint32(0)
	for _, n := range h {
		total += n
	}
	var space [escape + 1]uint64
	leaves := space[:0] // count<<16 | symbol
	escaped := uint32(1)
	for symbol, n := range h[:escape] {
		if n < 2 || n < total>>(maxCodeBits+1) {
			escaped += n
		} else {
			leaves = append(leaves, uint64(n)<<16|uint64(symbol))
		}
	}
	leaves = append(leaves, uint64(escaped)<<16|escape)
	slices.Sort(leaves)
	floor := uint64(total>>maxCodeBits + 1)
	for !l.huffman(leaves, floor) { // heavier rare symbols make a shallower tree
		floor += floor/2 + 1
	}
}

// huffman builds the code for sorted leaves, each weighing at least floor, and
// reports whether none of its codes is longer than maxCodeBits.
func (l *codeLengths) huffman(leaves []uint64, floor uint64) bool {
	var weight [2 * (escape + 1)]uint64
	var parent [2 * (escape + 1)]uint16
	var depth [2 * (escape + 1)]uint8
	n := len(leaves)
	for i, leaf := range leaves {
		weight[i] = max(leaf>>16, floor)
	}
	leaf, branch := 0, n
	for node := n; node < 2*n-1; node++ {
		for range 2 {
			lightest := &branch
			if leaf < n && (branch == node || weight[leaf] <= weight[branch]) {
				lightest = &leaf
			}
			weight[node] += weight[*lightest]
			parent[*lightest] = uint16(node)
			*lightest++
		}
	}
	for node := 2*n - 3; node >= 0; node-- {
		depth[node] = depth[parent[node]] + 1
	}
	*l = codeLengths{}
	for i, leaf := range leaves {
		l[uint16(leaf)] = max(depth[i], 1)
	}
	return slices.Max(depth[:n]) <= maxCodeBits
}

// cost returns the bits that the symbols in h take under l.
func (l *codeLengths) cost(h *histogram, rawBits int) (total int) {
	for symbol, n := range h[:escape] {
		if l[symbol] > 0 {
			total += int(n) * int(l[symbol])
		} else {
			total += int(n) * (int(l[escape]) + rawBits)
		}
	}
	return total
}

// write lists the symbols that have a code, each as a gap and a change of length.
func (l *codeLengths) write(w *bitio.Writer) {
	w.Uint(uint64(maxCodeBits - l[escape]))
	next, previous := 0, l[escape]
	for symbol, n := range l[:escape] {
		if n > 0 {
			w.Bool(true)
			w.Uint(uint64(symbol - next))
			w.Int(int64(n) - int64(previous))
			next, previous = symbol+1, n
		}
	}
	w.Bool(false)
}

// read undoes write for an alphabet of the given size, and fails r if the lengths make no code.
func (l *codeLengths) read(r *bitio.Reader, symbols int) {
	*l = codeLengths{escape: uint8(maxCodeBits - r.Below(maxCodeBits))}
	next, n := 0, int64(l[escape])
	unused := 1<<maxCodeBits - 1<<(maxCodeBits-n) // entries of the decode table
	for r.Bool() {
		next += r.Below(symbols - next)
		n += r.Int()
		if r.Failed() || n < 1 || n > maxCodeBits || unused < 1<<(maxCodeBits-n) {
			r.Fail()
			return
		}
		unused -= 1 << (maxCodeBits - n)
		l[next] = uint8(n)
		next++
	}
}

// cost returns the bits that the symbols in h take under c.
func (c *prefixCode) cost(h *histogram) (total int) {
	for symbol, entry := range c.encode {
		total += int(h[symbol]) * int(uint8(entry))
	}
	return total
}

// tally sets h to the counts of the symbols.
func (h *histogram) tally(symbols []uint8) {
	*h = histogram{}
	for _, symbol := range symbols {
		h[symbol]++
	}
}

// tallyClasses sets h to the counts of the size classes of the residuals that are not 0, and returns how many raw bits those take.
func (h *histogram) tallyClasses(residuals []uint32) (rawBits int) {
	*h = histogram{}
	for _, residual := range residuals {
		class, raw := classify(residual)
		h[class]++
		rawBits += int(raw)
	}
	h[0] = 0
	return rawBits
}

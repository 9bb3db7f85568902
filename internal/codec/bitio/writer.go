package bitio

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// MaxBits is the most that one Write or Read moves: what is left of a 64-bit
// word when up to 7 bits of its first byte are taken.
const MaxBits = 56

// Writer appends bits to a buffer that it owns. The zero value is ready to use.
type Writer struct {
	buf  []byte // always used at its full capacity
	n    uint   // bits written
	tail uint64 // the n%8 bits of the unfinished byte
}

// Reset empties the writer and keeps its buffer.
func (w *Writer) Reset() { w.n, w.tail = 0, 0 }

// Len returns the number of bits written.
func (w *Writer) Len() int { return int(w.n) }

// Bytes returns what was written, padded with zero bits. It is valid until the next change.
func (w *Writer) Bytes() []byte { return w.buf[:(w.n+7)/8] }

// Truncate drops all but the first n bits.
func (w *Writer) Truncate(n int) {
	w.Reserve(0)
	w.n = uint(n)
	w.buf[n/8] &= 1<<(n%8) - 1
	w.tail = uint64(w.buf[n/8])
}

// Reserve makes room for Put to add n bits.
func (w *Writer) Reserve(n int) {
	if need := (int(w.n)+n)/8 + 16; need > len(w.buf) {
		w.grow(need)
	}
}

func (w *Writer) grow(size int) {
	w.buf = slices.Grow(w.buf, size-len(w.buf))
	w.buf = w.buf[:cap(w.buf)]
}

// Put is Write for hot loops: room was reserved, and v has no bits beyond n.
func (w *Writer) Put(v uint64, n uint) {
	used := w.n & 7
	word := w.tail | v<<used
	binary.LittleEndian.PutUint64(w.buf[w.n>>3:], word)
	w.tail = word >> ((used + n) & 56)
	w.n += n
}

// Write appends the low n bits of v, n being at most MaxBits.
func (w *Writer) Write(v uint64, n int) {
	w.Reserve(n)
	w.Put(v&(1<<n-1), uint(n))
}

// Wide is Write for up to 64 bits.
func (w *Writer) Wide(v uint64, n int) {
	w.Write(v, n/2)
	w.Write(v>>(n/2), n-n/2)
}

// Bool appends one bit and returns b, so that a caller can branch on it as the reader will.
func (w *Writer) Bool(b bool) bool {
	if b {
		w.Write(1, 1)
	} else {
		w.Write(0, 1)
	}
	return b
}

// Align pads with zeros to a whole byte.
func (w *Writer) Align() { w.n, w.tail = (w.n+7)&^7, 0 }

// Uint appends v, which is below 2^55, as an exponential-Golomb code: 1 bit for
// 0, 3 bits for 1 and 2, 5 bits up to 6, and so on.
func (w *Writer) Uint(v uint64) {
	n := bits.Len64(v+1) - 1
	if 2*n+1 <= MaxBits {
		w.Write(1<<n|(v+1)<<(n+1), 2*n+1)
		return
	}
	w.Write(1<<n, n+1)
	w.Write(v+1, n)
}

// Int appends v like Uint, with small magnitudes first.
func (w *Writer) Int(v int64) { w.Uint(uint64(v<<1 ^ v>>63)) }

// Data appends the bytes of s, without their count.
func Data[S ~string | ~[]byte](w *Writer, s S) {
	w.Reserve(8 * len(s))
	for ; len(s) >= 4; s = s[4:] {
		w.Put(uint64(s[0])|uint64(s[1])<<8|uint64(s[2])<<16|uint64(s[3])<<24, 32)
	}
	for i := range len(s) {
		w.Put(uint64(s[i]), 8)
	}
}

// At returns n of the written bits from a position on, n being at most MaxBits.
func (w *Writer) At(from, n uint) uint64 {
	return binary.LittleEndian.Uint64(w.buf[from>>3:]) >> (from & 7) & (1<<(n&63) - 1)
}

// Splice appends the bits of src in [from, to).
func (w *Writer) Splice(src *Writer, from, to int) {
	if from == to {
		return // src may have no buffer
	}
	w.Reserve(to - from)
	in, out, used, tail := src.buf, w.buf, w.n&7, w.tail
	at := w.n >> 3
	if used == 0 && from&7 == 0 {
		bytes := copy(out[at:], in[from>>3:to>>3])
		from += 8 * bytes
		at += uint(bytes)
	} else if words := (to - from) / 64; words > 1 {
		// Whole words keep their place within a byte, so every step shifts alike.
		tail = shiftWords(out[at:][:8*words], in[from>>3:][:8*words+8], uint(from&7), used, tail)
		from += 64 * words
		at += 8 * uint(words)
	}
	for ; to-from >= MaxBits; from += MaxBits {
		word := tail | binary.LittleEndian.Uint64(in[from>>3:])>>(from&7)&(1<<MaxBits-1)<<used
		binary.LittleEndian.PutUint64(out[at:], word)
		tail, at = word>>MaxBits, at+MaxBits/8
	}
	w.n, w.tail = at<<3|used, tail
	n := uint(to - from)
	w.Put(binary.LittleEndian.Uint64(in[from>>3:])>>(from&7)&(1<<n-1), n)
}

// shiftWords fills out with the bits of in from bit skip on, behind the first used bits of tail, and returns the new tail.
func shiftWords(out, in []byte, skip, used uint, tail uint64) uint64 {
	low := binary.LittleEndian.Uint64(in)
	for in = in[8:]; len(out) >= 8 && len(in) >= 8; out, in = out[8:], in[8:] {
		high := binary.LittleEndian.Uint64(in)
		word := low>>(skip&63) | high<<1<<(^skip&63)
		binary.LittleEndian.PutUint64(out, tail|word<<(used&63))
		low, tail = high, word>>1>>(^used&63)
	}
	return tail
}

// Expose returns the buffer and the length, for a kernel to write into reserved room. Truncate then sets the new length.
func (w *Writer) Expose() (data *byte, length uint) {
	w.buf[w.n/8] = byte(w.tail)
	return &w.buf[0], w.n
}

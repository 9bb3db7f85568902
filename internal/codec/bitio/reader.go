package bitio

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// Reader reads what a Writer wrote. Reading past the end yields zeros and sets
// Failed, so that a parser may check once, before it trusts what it read.
type Reader struct {
	buf  []byte // a copy of the input and two words of zeros
	size uint   // bytes of input
	n    uint   // bits read
}

// Reset starts reading a copy of data.
func (r *Reader) Reset(data []byte) {
	var padding [16]byte
	r.buf = append(append(r.buf[:0], data...), padding[:]...)
	r.size, r.n = uint(len(data)), 0
}

// Left returns the number of unread bits, which is negative after a failure.
func (r *Reader) Left() int { return int(r.size*8) - int(r.n) }

// Failed reports whether a read went past the end or Fail was called.
func (r *Reader) Failed() bool { return r.n > r.size*8 }

// Fail marks the input as malformed.
func (r *Reader) Fail() { r.n = r.size*8 + 1 }

// Peek returns at least the next MaxBits bits without consuming them.
func (r *Reader) Peek() uint64 {
	return binary.LittleEndian.Uint64(r.buf[min(r.n>>3, r.size):]) >> (r.n & 7)
}

// Expose returns the buffer, the bits read and the bits in all, for a kernel. It may load 16 bytes at any position up to limit.
func (r *Reader) Expose() (data *byte, at, limit uint) { return &r.buf[0], r.n, r.size * 8 }

// Skip consumes n bits.
func (r *Reader) Skip(n uint) { r.n += n }

// Align skips to the next whole byte, as Writer.Align does.
func (r *Reader) Align() { r.n = (r.n + 7) &^ 7 }

// Read returns the next n bits, n being at most MaxBits.
func (r *Reader) Read(n int) uint64 {
	v := r.Peek() & (1<<n - 1)
	r.n += uint(n)
	return v
}

// Wide is Read for up to 64 bits.
func (r *Reader) Wide(n int) uint64 {
	low := r.Read(n / 2)
	return low | r.Read(n-n/2)<<(n/2)
}

// Bool returns the next bit.
func (r *Reader) Bool() bool { return r.Read(1) == 1 }

// Uint reads what Writer.Uint wrote.
func (r *Reader) Uint() uint64 {
	n := bits.TrailingZeros64(r.Peek())
	if n >= MaxBits {
		r.Fail()
		return 0
	}
	r.n += uint(n) + 1
	return (1<<n | r.Read(n)) - 1
}

// Below is Uint for a count or index. One that is not below limit fails and reads as 0.
func (r *Reader) Below(limit int) int {
	v := r.Uint()
	if limit <= 0 || v >= uint64(limit) {
		r.Fail()
		return 0
	}
	return int(v)
}

// Int reads what Writer.Int wrote.
func (r *Reader) Int() int64 {
	v := r.Uint()
	return int64(v>>1) ^ -int64(v&1)
}

// Data appends the next n bytes to dst. It fails before it allocates if they are not there.
func (r *Reader) Data(dst []byte, n int) []byte {
	if n > r.Left()/8 {
		r.Fail()
		return dst
	}
	dst = slices.Grow(dst, n)
	for ; n >= 4; n -= 4 {
		dst = binary.LittleEndian.AppendUint32(dst, uint32(r.Read(32)))
	}
	for range n {
		dst = append(dst, byte(r.Read(8)))
	}
	return dst
}

// Unwrap restores a counter of which only the low n bits were sent: it returns the match that is nearest to near.
func Unwrap(low uint64, n int, near int64) int64 {
	return near + (int64(low)-near)<<(64-n)>>(64-n)
}

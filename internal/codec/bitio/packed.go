package bitio

import "encoding/binary"

// PackedStop marks a word that PutPacked is not to write.
const PackedStop = 1 << 6

// PutPacked is Put for many values. Each word has a length of at most MaxBits in its low 6 bits, and the value
// above its low 8. It stops at a word that has PackedStop, and returns how many it has written.
func (w *Writer) PutPacked(words []uint64) (count int) {
	buf, n, tail := w.buf, w.n, w.tail
	for ; count < len(words) && words[count]&PackedStop == 0; count++ {
		used, length := n&7, uint(words[count]&63)
		tail |= words[count] >> 8 << used
		binary.LittleEndian.PutUint64(buf[n>>3:], tail)
		tail >>= (used + length) & 56
		n += length
	}
	w.n, w.tail = n, tail
	return count
}

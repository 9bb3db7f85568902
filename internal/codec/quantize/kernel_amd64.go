//go:build !purego

package quantize

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

//go:generate go run -C ../asm . -kernels quantize -out ../quantize/avx2_amd64.s

//go:noescape
func capture32(b *Batch) int

//go:noescape
func capture64(b *Batch) int

//go:noescape
func apply32(b *Batch) int

//go:noescape
func apply64(b *Batch) int

// Capture fills lanes from values, and returns how many. It stops before the first four of which one is out of range.
func Capture[T float32 | float64](b *Batch) int {
	switch {
	case !cpu.X86.HasAVX2:
		return 0
	case unsafe.Sizeof(T(0)) == 4:
		return capture32(b)
	}
	return capture64(b)
}

// Apply fills values from lanes, and returns how many: a multiple of Width.
func Apply[T float32 | float64](b *Batch) int {
	switch {
	case !cpu.X86.HasAVX2:
		return 0
	case unsafe.Sizeof(T(0)) == 4:
		return apply32(b)
	}
	return apply64(b)
}

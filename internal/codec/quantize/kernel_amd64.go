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

//go:noescape
func blend32(b *Batch) int

//go:noescape
func blend64(b *Batch) int

//go:noescape
func blendAngles32(b *Batch) int

//go:noescape
func blendAngles64(b *Batch) int

// Convert captures values into lanes, or else applies lanes to values, and returns how many: a multiple of Width.
// Capturing stops before the first four of which one is out of range.
func Convert[T float32 | float64](b *Batch, capture bool) int {
	switch single := unsafe.Sizeof(T(0)) == 4; {
	case !cpu.X86.HasAVX2:
		return 0
	case capture && single:
		return capture32(b)
	case capture:
		return capture64(b)
	case single:
		return apply32(b)
	}
	return apply64(b)
}

// Blend writes the floats that lie between two lanes into values, and returns how many: a multiple of Width.
func Blend[T float32 | float64](b *Batch) int {
	switch single, angles := unsafe.Sizeof(T(0)) == 4, b.Scale.Turn > 0; {
	case !cpu.X86.HasAVX2:
		return 0
	case angles && single:
		return blendAngles32(b)
	case angles:
		return blendAngles64(b)
	case single:
		return blend32(b)
	}
	return blend64(b)
}

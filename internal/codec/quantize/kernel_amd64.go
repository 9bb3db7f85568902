//go:build !purego

package quantize

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

//go:generate go run -C ../asm . -kernels quantize -out ../quantize/avx2_amd64.s

//go:noescape
func capture32(c *Column) int

//go:noescape
func capture64(c *Column) int

//go:noescape
func apply32(c *Column) int

//go:noescape
func apply64(c *Column) int

// Capture fills lanes from values, up to about the first that is out of bounds, and returns how many.
func Capture[T float32 | float64](c *Column) int {
	switch {
	case !cpu.X86.HasAVX2:
		return 0
	case unsafe.Sizeof(T(0)) == 4:
		return capture32(c)
	}
	return capture64(c)
}

// Apply fills values from lanes, and returns how many.
func Apply[T float32 | float64](c *Column) int {
	switch {
	case !cpu.X86.HasAVX2:
		return 0
	case unsafe.Sizeof(T(0)) == 4:
		return apply32(c)
	}
	return apply64(c)
}

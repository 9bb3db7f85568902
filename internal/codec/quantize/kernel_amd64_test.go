//go:build !purego

package quantize

import (
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"golang.org/x/sys/cpu"
)

// Were the kernels to leave every value to plain Go, every other test would still pass.
func TestKernelsTakeOrdinaryValues(t *testing.T) {
	if !cpu.X86.HasAVX2 {
		t.Skip("this processor has no AVX2")
	}
	takes[float32](t)
	takes[float64](t)
}

func takes[T float32 | float64](t *testing.T) {
	values, lanes := [...]T{1, 2, 3, 4.1, 5, 99, 7, 8, 9}, [9]uint32{}
	c := Column{Lanes: &lanes[0], Stride: 4, Scale: &Scale{Step: 0.5, Over: 2, High: 20, Top: 10, Most: 20}}
	for i := range values {
		c.Values = append(c.Values, unsafe.Pointer(&values[i]))
	}
	assert.Equal(t, Width, Capture[T](&c), "it stops at the four with one out of range")
	assert.Equal(t, [9]uint32{2, 4, 6, 8}, lanes)
	assert.Equal(t, 2*Width, Apply[T](&c))
	assert.Equal(t, [...]T{1, 2, 3, 4, 0, 0, 0, 0, 9}, values)
}

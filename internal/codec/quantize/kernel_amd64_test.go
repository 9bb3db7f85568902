//go:build !purego

package quantize

import (
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"golang.org/x/sys/cpu"
)

// If the kernels left every value to plain Go, every other test would still pass.
func TestKernelsTakeOrdinaryValues(t *testing.T) {
	if !cpu.X86.HasAVX2 {
		t.Skip("this processor has no AVX2")
	}
	checkKernels[float32](t)
	checkKernels[float64](t)
}

func checkKernels[T float32 | float64](t *testing.T) {
	values, lanes := [...]T{1, 2, 3, 4.1, 5, 99, 7, 8, 9}, [9]uint32{}
	b := Batch{Lanes: &lanes[0], Stride: 4, Scale: &Scale{Step: 0.5, InvStep: 2, High: 20, HighValue: 10, CaptureMax: 20}}
	for i := range values {
		b.Values = append(b.Values, unsafe.Pointer(&values[i]))
	}
	assert.Equal(t, Width, Convert[T](&b, true), "it stops at the four with one out of range")
	assert.Equal(t, [9]uint32{2, 4, 6, 8}, lanes)
	assert.Equal(t, 2*Width, Convert[T](&b, false))
	assert.Equal(t, [...]T{1, 2, 3, 4, 0, 0, 0, 0, 9}, values)

	to, fractions := [9]uint32{4, 4, 2, 0, 8}, [9]float32{0.5, 0.5, 0.25, 1}
	b.To, b.Fractions = &to[0], &fractions[0]
	assert.Equal(t, 2*Width, Blend[T](&b))
	assert.Equal(t, [...]T{1.5, 2, 2.5, 0, 0, 0, 0, 0, 9}, values)
}

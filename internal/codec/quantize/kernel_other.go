//go:build !amd64 || purego

package quantize

// Convert does nothing without kernels.
func Convert[T float32 | float64](*Batch, bool) int { return 0 }

// Blend does nothing without kernels.
func Blend[T float32 | float64](*Batch) int { return 0 }

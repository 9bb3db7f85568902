//go:build !amd64 || purego

package quantize

// Capture does nothing without kernels.
func Capture[T float32 | float64](*Batch) int { return 0 }

// Apply does nothing without kernels.
func Apply[T float32 | float64](*Batch) int { return 0 }

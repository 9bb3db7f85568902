// Package quantize has the kernels with which package schema turns floats into counts of steps and back, four at a time.
// Each converts as much of the start of a [Batch] as it can, which is nothing without AVX2, and leaves the rest to plain Go.
package quantize

// Package quantize has the kernels with which package schema turns floats into counts of steps and back, and blends
// between two counts, four values at a time.
// Each does as much of the start of a [Batch] as it can, which is nothing without AVX2, and leaves the rest to plain Go.
package quantize

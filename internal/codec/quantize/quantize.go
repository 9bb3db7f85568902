// Package quantize turns floats into steps and back, four at a time, where the processor
// can. Each function does a first part of a column, and leaves the rest to plain Go.
package quantize

import "unsafe"

// Column is one float of many values, beside the lanes that it maps to. Its layout is known to the generator.
type Column struct {
	Values []unsafe.Pointer
	Offset uintptr
	Lanes  *uint32
	Stride uintptr // bytes
	Scale  *Scale
}

// Scale relates floats to steps. Its layout is known to the generator.
type Scale struct {
	Origin, Step, Over float64 // Over is 1/Step
	// Low and High are the first and last step, which fit an int32. They stand for Bottom and Top.
	Low, High, Bottom, Top float64
	// Least and Most bound the counts of steps that Capture takes.
	Least, Most float64
	// Shift is 32 minus the bits of a count that wraps.
	Shift uint64
}

// Width is how many values go at a time.
const Width = 4

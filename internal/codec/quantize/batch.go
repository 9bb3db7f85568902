package quantize

import "unsafe"

// Width is how many values a kernel converts at a time.
const Width = 4

// Batch is one float field of many values, and the uint32s in their rows that it is quantized to.
// The kernels have the offsets of its fields and of Scale's built in, so run go generate after a change to those.
type Batch struct {
	Values []unsafe.Pointer
	Offset uintptr // of the float in each value
	Lanes  *uint32 // the first value's
	Stride uintptr // bytes from one value's lane to the next's
	Scale  *Scale

	// For blending, which goes from Lanes towards other lanes with the same stride.
	To        *uint32  // the first value's
	Fractions *float32 // the first of one for each value
}

// Scale says which float each count of steps stands for: Origin + count × Step.
type Scale struct {
	Origin, Step, InvStep  float64 // InvStep is 1/Step
	Low, High              float64 // the range of counts, which fits an int32
	LowValue, HighValue    float64 // exactly what those two stand for
	CaptureMin, CaptureMax float64 // capturing stops at a count outside these
	Shift                  uint64  // 32 minus the bits of a count that wraps, else 0
	Turn                   float64 // the full circle of a count that wraps, else 0
}

// Float returns the float that a lane stands for. A count beyond the range stands for its end.
func (s *Scale) Float(lane uint32) float64 {
	steps := float64(int32(lane))
	if steps <= s.Low {
		return s.LowValue
	}
	if steps >= s.High {
		return s.HighValue
	}
	return s.Origin + float64(steps*s.Step) // the conversion forbids a fused multiply-add
}

package main

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/oyako-net/oyako/internal/codec/schema"
)

// Each product in this file is converted before it is added to anything. That forbids a fused multiply-add, which
// would give the two machines different values to start from.

// Sample has a field of each sort. Each component of this type has its own tags.
type Sample struct {
	Single   float32
	Double   float64
	Rotation [4]float32
	Precise  [4]float64 // a rotation too
	Int      int
	Uint     uint
	Long     int64
	Text     string
	Items    []Item
	Counts   map[string]int
}

// Item is laid out differently in the memory of a 32-bit machine.
type Item struct {
	Held   bool
	Count  int
	Weight float64
}

// newSample returns a value for a component. Its ints and uints fit 32 bits, as they must on some machines.
func (c *component) newSample(r *rand.Rand) Sample {
	s := Sample{
		Single:  float32(newFloat(r, c.single)),
		Double:  newFloat(r, c.double),
		Precise: newRotation(r, c.rotationBits),
		Int:     int(int32(r.Uint32()) >> r.IntN(32)),
		Uint:    uint(r.Uint32() >> r.IntN(32)),
		Long:    int64(r.Uint64()) >> r.IntN(64),
		Text:    fmt.Sprint(r.IntN(3)),
		Items:   []Item{{Held: true, Count: r.IntN(3) - 1, Weight: 0.1}},
		Counts:  map[string]int{"a": r.IntN(3)}, // one key, as a save has a map's in any order
	}
	for i, v := range newRotation(r, c.rotationBits) {
		s.Rotation[i] = float32(v)
	}
	return s
}

// newFloat returns a value for a field. Many lie halfway between two steps, where the last bit decides the rounding.
func newFloat(r *rand.Rand, f *schema.Field) float64 {
	switch r.IntN(8) {
	case 0:
		return pick(r, math.NaN(), math.Inf(1), math.Inf(-1), 1e30, -1e30, 3e9, -3e9, 1e-40, 0, math.Copysign(0, -1))
	case 1, 2, 3:
		steps := float64(r.IntN(2001)-1000) + 0.5
		return f.Origin + float64(steps*f.Step)
	}
	return between(r, -200, 600)
}

// newRotation returns a unit quaternion whose three smaller floats each lie halfway between two steps.
func newRotation(r *rand.Rand, bits int) (q [4]float64) {
	mostSteps := 1<<(bits-1) - 1
	step := math.Sqrt2 / 2 / float64(mostSteps)
	largest, largestSquared := r.IntN(4), 1.0
	for i := range q {
		if i != largest {
			steps := float64(r.IntN(mostSteps)-mostSteps/2) + 0.5
			q[i] = steps * step
			largestSquared -= float64(q[i] * q[i])
		}
	}
	q[largest] = math.Sqrt(largestSquared)
	return q
}

func between(r *rand.Rand, low, high float64) float64 { return low + float64(r.Float64()*(high-low)) }

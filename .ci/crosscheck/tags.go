package main

import (
	"fmt"
	"math/rand/v2"
)

// The generators of tags use only integers, so that every machine is given the same text.

// decimal writes a count of hundredths. Most such numbers have no exact float.
func decimal(hundredths int) string { return fmt.Sprintf("%de-2", hundredths) }

// floatTag returns a tag for a float, in any of the forms that one can have.
func floatTag(r *rand.Rand) string {
	low := r.IntN(20_000) - 10_000
	high := low + 1 + r.IntN(50_000)
	lowest, highest := "min="+decimal(low), "max="+decimal(high)
	step := pick(r, "step=0.01", "step=1/64", fmt.Sprintf("step=%de-3", 1+r.IntN(999)), fmt.Sprintf("step=1/%d", 1+r.IntN(999)))
	bits := fmt.Sprintf("bits=%d", 1+r.IntN(24))
	return pick(r,
		"",
		step,
		lowest+","+step,
		highest+","+step,
		lowest+","+highest,
		lowest+","+highest+","+step,
		lowest+","+highest+","+bits,
		"min=-"+decimal(high-low)+",max="+decimal(high-low)+","+bits,
		"angle,"+bits,
		"angle="+decimal(high-low)+","+bits,
	)
}

// integerTag returns a tag for an integer of 64 bits, or for an int or a uint. Some of its bounds are beyond 32 bits.
func integerTag(r *rand.Rand) string {
	low := r.IntN(1000)
	return pick(r,
		"",
		fmt.Sprintf("min=%d", low),
		fmt.Sprintf("min=%d,max=%d", low, low+r.IntN(100_000)),
		fmt.Sprintf("max=%d", 1<<32+r.Int64N(1000)),
		fmt.Sprintf("bits=%d", 1+r.IntN(32)),
		fmt.Sprintf("angle,bits=%d", 1+r.IntN(31)),
		fmt.Sprintf("enum=%d", 1+low),
	)
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

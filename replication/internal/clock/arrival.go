package clock

import "math"

// stepStrays is how many snapshots in a row must stray to one side of the average to show that the network has changed.
const stepStrays = 3

// arrivalAverage is the moving average of a snapshot's tick minus now, on arrival.
// It moves slowly under jitter, and at once when the network has clearly changed.
type arrivalAverage struct {
	offset    float64
	deviation float64 // the usual distance of a snapshot from offset

	// The latest snapshots, if they have all strayed to one side: how many, and the sum of their offsets.
	strays   int
	straySum float64
	strayed  float64 // the last one's distance from offset, with its sign
}

// add takes a new snapshot. One that is within smallGap of the average never counts as stray.
func (a *arrivalAverage) add(offset, smallGap float64) {
	gap, limit := offset-a.offset, max(smallGap, 2*a.deviation)
	a.offset += gap / 16
	a.deviation += (min(math.Abs(gap), limit) - a.deviation) / 16
	if math.Abs(gap) <= limit || gap*a.strayed < 0 {
		a.strays, a.straySum = 0, 0
	}
	if math.Abs(gap) <= limit {
		return
	}
	a.strays++
	a.straySum += offset
	a.strayed = gap
	if a.strays == stepStrays {
		a.offset = a.straySum / stepStrays
		a.strays, a.straySum = 0, 0
	}
}

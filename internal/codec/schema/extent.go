package schema

import (
	"math"
	"slices"
)

// Extent is what a field takes of a row, and which numbers fit there.
type Extent struct {
	// Lanes is 0 for a field that is a blob.
	Lanes int
	// Min and Max are infinite where nothing is clamped.
	Min, Max float64
}

// Extents describes each of [Schema.Fields]. Their lanes, and their blobs, lie in that order.
func (s *Schema) Extents() []Extent {
	extents, numbers := make([]Extent, len(s.fields)), s.numbers
	for i, f := range s.fields {
		e := &extents[i]
		e.Min, e.Max = math.Inf(-1), math.Inf(1)
		if len(numbers) == 0 || numbers[0].name != f.Name {
			continue
		}
		n, end := numbers[0], len(s.lanes)
		if next := slices.IndexFunc(numbers, func(n number) bool { return n.name != f.Name }); next >= 0 {
			numbers, end = numbers[next:], numbers[next].lane
		} else {
			numbers = nil
		}
		switch e.Lanes = end - n.lane; {
		case n.method == integer && n.bounded && n.shift == 0:
			e.Min, e.Max = float64(n.low), float64(n.high)
		case n.method == onGrid, n.guarded && f.Class == Float:
			if n.min > -math.MaxFloat32 {
				e.Min = n.min
			}
			if n.max < math.MaxFloat32 {
				e.Max = n.max
			}
		}
	}
	return extents
}

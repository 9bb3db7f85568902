package codec

import (
	"math"
	"slices"

	"github.com/oyako-net/oyako/internal/schema"
)

func (t *table) Extents() []schema.Extent {
	extents, numbers := make([]schema.Extent, len(t.fields)), t.numbers
	for i, f := range t.fields {
		e := &extents[i]
		e.Min, e.Max = math.Inf(-1), math.Inf(1)
		if len(numbers) == 0 || numbers[0].name != f.Name {
			continue
		}
		n, end := numbers[0], len(t.lanes)
		if next := slices.IndexFunc(numbers, func(n number) bool { return n.name != f.Name }); next >= 0 {
			numbers, end = numbers[next:], numbers[next].lane
		} else {
			numbers = nil
		}
		switch e.Lanes = end - n.lane; {
		case n.method == integer && n.bounded && n.shift == 0:
			e.Min, e.Max = float64(n.low), float64(n.high)
		case n.method == onGrid, n.guarded && f.Class == schema.Float:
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

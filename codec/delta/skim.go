package delta

import (
	"math/bits"

	"github.com/oyako-net/oyako/internal/bitio"
)

// Mask is what [Book.Skim] calls a record's masks.
const Mask = -1

// Skim passes over a record without decoding it. After each piece it says whose that
// was: a lane's, a blob's (numbered on from the lanes), or [Mask]. Malformed input fails r.
func (b *Book) Skim(r *bitio.Reader, f *Format, base *Baseline, passed func(column int)) {
	context, _, _, _ := f.inputs(base)
	m := b.model(f, context)
	for g, masks := range m.masks {
		first := g * groupLanes
		mask, n := masks.next(r.Peek(), uint(min(groupLanes, len(f.lanes)-first)))
		r.Skip(n)
		for passed(Mask); mask != 0; mask &= mask - 1 {
			i := first + bits.TrailingZeros8(mask)
			class, n := m.residuals[i].next(r.Peek(), classBits)
			r.Skip(n + uint(extents[class].raw))
			passed(i)
		}
	}
	for i, limit := range f.limits {
		if !r.Bool() {
			passed(Mask)
			continue
		}
		r.Uint()
		r.Uint()
		r.Skip(8 * uint(r.Below(limit+1)))
		passed(len(f.lanes) + i)
	}
}

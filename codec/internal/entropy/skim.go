package entropy

import (
	"math/bits"

	"github.com/oyako-net/oyako/internal/bitio"
	"github.com/oyako-net/oyako/internal/delta"
)

// Skim implements [delta.Book].
func (b *Book) Skim(r *bitio.Reader, f *delta.Format, base delta.Baseline, passed func(column int)) {
	context, _, _, _ := inputs(f, &base)
	m := b.model(f, context)
	for g, masks := range m.masks {
		first := g * groupLanes
		mask, n := masks.next(r.Peek(), uint(min(groupLanes, len(f.Lanes())-first)))
		r.Skip(n)
		for passed(delta.Mask); mask != 0; mask &= mask - 1 {
			i := first + bits.TrailingZeros8(mask)
			class, n := m.residuals[i].next(r.Peek(), classBits)
			r.Skip(n + uint(extents[class].raw))
			passed(i)
		}
	}
	for i, limit := range f.Blobs() {
		if !r.Bool() {
			passed(delta.Mask)
			continue
		}
		r.Uint()
		r.Uint()
		r.Skip(8 * uint(r.Below(limit+1)))
		passed(len(f.Lanes()) + i)
	}
}

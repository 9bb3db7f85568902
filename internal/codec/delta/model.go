package delta

import (
	"math/bits"
	"sync"

	"github.com/oyako-net/oyako/internal/codec/bitio"
)

// model is how one format is coded in one context. It is immutable.
type model struct {
	predictors []predictor
	driven     []uint16 // the lanes to reconstruct after all others
	residuals  []*code  // per lane
	masks      []*code  // per group of lanes
	source     *draft   // nil for a default model
	kernels
}

// MaxBytes bounds the size of a record with the given lanes and blobs.
func MaxBytes(lanes []Lane, blobLimits []int) int {
	n := len(lanes)*maxLaneBits/8 + 1
	for _, limit := range blobLimits {
		n += limit + 24
	}
	return n
}

// Encode appends the record that turns base into row.
func (b *CodeTables) Encode(w *bitio.Writer, f *Format, row Row, base Baseline) {
	b.encode(w, f, row, &base)
}

// encode is Encode, and returns the context of the record.
func (b *CodeTables) encode(w *bitio.Writer, f *Format, row Row, base *Baseline) (context int) {
	context, newer, older, reach := inputs(f, base)
	b.model(f, context).encode(w, row.Lanes, newer, older, int64(base.Age), reach)
	if len(f.BlobLimits()) > 0 {
		encodeBlobs(w, row.Blobs, baseBlobs(f, base))
	}
	return context
}

// Decode reads a record into row, which must not be one of base's.
func (b *CodeTables) Decode(r *bitio.Reader, f *Format, row Row, base Baseline) {
	b.DecodeAndReport(r, f, row, &base, nil)
}

// Mask is the column that [Book.DecodeAndReport] reports for the bits that say which columns follow.
const Mask = -1

// DecodeAndReport is Decode, and calls report, unless that is nil, after each piece of the record that it
// has read. The column is a lane's index, a blob's (numbered on from the lanes), or [Mask].
func (b *CodeTables) DecodeAndReport(r *bitio.Reader, f *Format, row Row, base *Baseline, report func(column int)) {
	context, newer, older, reach := inputs(f, base)
	m := b.model(f, context)
	m.readResiduals(r, row.Lanes, report)
	m.reconstruct(row.Lanes, newer, older, int64(base.Age), reach)
	for i, old := range baseBlobs(f, base)[:len(f.limits)] {
		column := Mask
		row.Blobs[i] = old
		if r.Bool() {
			column = len(f.lanes) + i
			row.Blobs[i] = decodeBlob(r, old, f.limits[i])
		}
		if report != nil {
			report(column)
		}
	}
}

func (m *model) encode(w *bitio.Writer, row, newer, older []uint32, age, reach int64) {
	w.Reserve(len(row) * maxLaneBits)
	for g, masks := range m.masks {
		var group [VectorLanes]uint32
		first := g * VectorLanes
		for i, p := range m.predictors[first:min(first+VectorLanes, len(row))] {
			group[i%VectorLanes] = p.residual(first+i, row, newer, older, age, reach)
		}
		mask := nonzero(&group)

		// Bits gather in a register and go out once or twice a group.
		word, n := uint64(masks.encode[mask]>>8), uint(uint8(masks.encode[mask]))
		for ; mask != 0; mask &= mask - 1 {
			i := bits.TrailingZeros8(mask) & (VectorLanes - 1)
			class, raw := classify(group[i])
			entry := m.residuals[first+i].encode[class]
			length := uint(uint8(entry))
			if n+length+raw > bitio.MaxBits {
				w.Put(word, n)
				word, n = 0, 0
			}
			word |= (uint64(entry>>8) | uint64(group[i])&(1<<(raw&63)-1)<<(length&63)) << (n & 63)
			n += length + raw
		}
		w.Put(word, n)
	}
}

func (m *model) readResiduals(r *bitio.Reader, row []uint32, report func(column int)) {
	clear(row)
	for g, masks := range m.masks {
		first := g * VectorLanes
		mask, n := masks.next(r.Peek(), uint(min(VectorLanes, len(row)-first)))
		r.Skip(n)
		if report != nil {
			report(Mask)
		}
		for ; mask != 0; mask &= mask - 1 {
			i := first + bits.TrailingZeros8(mask)
			window := r.Peek()
			class, n := m.residuals[i].next(window, classBits)
			e := extents[class]
			row[i] = uint32(e.top)<<(e.raw&31) | uint32(window>>(n&63))&(1<<(e.raw&31)-1)
			r.Skip(n + uint(e.raw))
			if report != nil {
				report(i)
			}
		}
	}
}

// extents tabulates extent. Classes that do not exist read as a residual of 0.
var extents = func() (t [256]struct{ top, raw uint8 }) {
	for class := range uint8(classes) {
		top, raw := extent(class)
		t[class].top, t[class].raw = uint8(top), uint8(raw)
	}
	return t
}()

// nonzero returns a bit for each residual that is not 0, without branching.
func nonzero(g *[VectorLanes]uint32) uint8 {
	bit := func(v uint32) uint64 { return -uint64(v) >> 63 }
	return uint8(bit(g[0]) | bit(g[1])<<1 | bit(g[2])<<2 | bit(g[3])<<3 |
		bit(g[4])<<4 | bit(g[5])<<5 | bit(g[6])<<6 | bit(g[7])<<7)
}

// defaultModel serves until there are samples to learn from.
func defaultModel(lanes []Lane, hasBaseline bool) *model {
	m := new(model)
	for i, lane := range lanes {
		p := predictor{shift: shiftOf(lane)}
		switch {
		case lane.Enum:
			p.rule = toggled
		case hasBaseline:
			p.rule, p.gain = linear, 8
		}
		m.predictors = append(m.predictors, p)
		m.residuals = append(m.residuals, defaultCodes().residuals[lane.Bits])
		if i%VectorLanes == 0 {
			m.masks = append(m.masks, defaultCodes().masks[min(VectorLanes, len(lanes)-i)])
		}
	}
	return m
}

func shiftOf(lane Lane) uint8 {
	if lane.Wraps {
		return 32 - lane.Bits
	}
	return 0
}

type codeSet struct {
	residuals [33]*code              // by the bits of a lane; every octave is as likely
	masks     [VectorLanes + 1]*code // by the lanes in a group; one bit for no change
}

var defaultCodes = sync.OnceValue(func() (set *codeSet) {
	set = new(codeSet)
	var l lengths
	for width := range set.residuals {
		var h histogram
		for class := uint8(1); class < classes; class++ {
			top, raw := extent(class)
			if n := bits.Len32(top); n+int(raw) <= width+1 {
				h[class] = 64 >> n
			}
		}
		l.fit(&h)
		set.residuals[width] = newCode(&l, classBits)
	}
	for n := range set.masks {
		set.masks[n] = newCode(&lengths{0: 1, escape: 1}, n)
	}
	return set
})

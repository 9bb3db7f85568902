package schema

import (
	"slices"

	"github.com/oyako-net/oyako/internal/codec/delta"
)

// Schema describes the rows of one type, and converts its values. It is immutable.
// Its methods take values of that type, and rows with room for its lanes and blobs.
type Schema struct {
	fields          []Field
	extents         []Extent // of each field
	numbers         []number // the fields that travel as lanes
	blobs           []*Blob  // those that travel as byte strings
	lanes           []delta.Lane
	floatLanes      []bool
	blobLimits      []int    // of each blob, in bytes
	referenceFields []*Field // those that are or hold references
	isBridged       bool
	markedFormat    func() *delta.Format // made on first use
}

// MarkedFormat returns the format of a row with a [Mark] lane, as a [Ring] keeps them. All clients' streams share it.
func (s *Schema) MarkedFormat() *delta.Format { return s.markedFormat() }

// Fields lists the fields that travel, in order. The list must not be changed.
func (s *Schema) Fields() []Field { return s.fields }

// Extents describes each of [Schema.Fields]. Their lanes, and their blobs, lie in that order. The list must not be changed.
func (s *Schema) Extents() []Extent { return s.extents }

// Lanes describes the integers in a row. The list must not be changed.
func (s *Schema) Lanes() []delta.Lane { return s.lanes }

// FloatLanes says of each lane whether its field is of another class than [Discrete]. The list must not be changed.
func (s *Schema) FloatLanes() []bool { return s.floatLanes }

// BlobLimits gives the size limit of each byte string in a row. The list must not be changed.
func (s *Schema) BlobLimits() []int { return s.blobLimits }

// HasReferences reports whether the type holds any [Options.Reference].
func (s *Schema) HasReferences() bool { return len(s.referenceFields) > 0 }

// NewRow returns a row of zeros.
func (s *Schema) NewRow() delta.Row {
	return delta.Row{Lanes: make([]uint32, len(s.lanes)), Blobs: make([]string, len(s.blobLimits))}
}

// Capture quantizes a value into row. A blob that has not changed from what row held allocates nothing.
func (s *Schema) Capture(env *Env, value *Value, row delta.Row) {
	s.CaptureLanes(env, []*Value{value}, row.Lanes, 0)
	s.CaptureBlobs(env, value, row.Blobs)
}

// Apply writes row into a value, and leaves alone the fields that do not travel.
func (s *Schema) Apply(env *Env, value *Value, row delta.Row) {
	s.ApplyLanes(env, []*Value{value}, row.Lanes, 0)
	s.ApplyBlobs(env, value, row.Blobs)
}

// CaptureLanes quantizes the numbers of many values, a field at a time. Value i goes to lanes[i*stride:].
func (s *Schema) CaptureLanes(env *Env, values []*Value, lanes []uint32, stride int) {
	s.convertLanes(env, values, lanes, stride, true)
}

// ApplyLanes undoes CaptureLanes.
func (s *Schema) ApplyLanes(env *Env, values []*Value, lanes []uint32, stride int) {
	s.convertLanes(env, values, lanes, stride, false)
}

// ApplyDiscreteLanes is ApplyLanes for the [Discrete] fields alone.
func (s *Schema) ApplyDiscreteLanes(env *Env, values []*Value, lanes []uint32, stride int) {
	if len(values) == 0 || len(s.lanes) == 0 {
		return
	}
	_ = lanes[(len(values)-1)*stride+len(s.lanes)-1] // the one bounds check for every uncheckedLanes
	b := fieldBatch{values: values, stride: stride}
	for i := range s.numbers {
		if n := &s.numbers[i]; n.class == Discrete {
			b.offset, b.lanes = n.offset, lanes[n.lane:]
			n.convert(env, &b, false)
		}
	}
}

func (s *Schema) convertLanes(env *Env, values []*Value, lanes []uint32, stride int, capture bool) {
	if len(values) == 0 || len(s.lanes) == 0 {
		return
	}
	_ = lanes[(len(values)-1)*stride+len(s.lanes)-1] // the one bounds check for every uncheckedLanes
	b := fieldBatch{values: values, stride: stride}
	for i := range s.numbers {
		n := &s.numbers[i]
		b.offset, b.lanes = n.offset, lanes[n.lane:]
		n.convert(env, &b, capture)
	}
}

// CaptureBlobs is Capture for the blobs alone.
func (s *Schema) CaptureBlobs(env *Env, value *Value, blobs []string) {
	for i := range s.blobs {
		blobs[i] = s.blobs[i].Capture(env, value, blobs[i])
	}
}

// HasBlobs reports whether CaptureBlobs would certainly leave some blobs as they are. It counts no faults.
func (s *Schema) HasBlobs(env *Env, value *Value, blobs []string) bool {
	for i, b := range s.blobs {
		if !b.equals(env, value, blobs[i]) {
			return false
		}
	}
	return true
}

// ApplyBlobs undoes CaptureBlobs.
func (s *Schema) ApplyBlobs(env *Env, value *Value, blobs []string) {
	for i := range s.blobs {
		s.blobs[i].apply(env, value, blobs[i])
	}
}

// Near reports whether two rows agree: their floats within one step, or within
// [RoundingTolerance] where no step is declared, and all else exactly.
func (s *Schema) Near(a, b delta.Row) bool {
	for i := range s.numbers {
		if n := &s.numbers[i]; !n.near(a.Lanes[n.lane:], b.Lanes[n.lane:]) {
			return false
		}
	}
	return slices.Equal(a.Blobs, b.Blobs)
}

package delta

import "slices"

// Row is a value, or several side by side, as integers and byte strings.
type Row struct {
	Lanes []uint32
	Blobs []string
}

// Equal reports whether two rows of one format are equal.
func (r Row) Equal(other Row) bool {
	return slices.Equal(r.Lanes, other.Lanes) && slices.Equal(r.Blobs, other.Blobs)
}

// Set copies src into r.
func (r Row) Set(src Row) {
	copy(r.Lanes, src.Lanes)
	copy(r.Blobs, src.Blobs)
}

// Lane describes one 32-bit integer of a row.
type Lane struct {
	Bits  uint8 // that its values span, from 1 to 32
	Wraps bool  // it holds a signed number that wraps around at Bits bits, as an angle does
	Enum  bool  // its values are labels, not magnitudes
}

// wrapShift returns how far to shift a lane's value left and back to wrap it.
func wrapShift(lane Lane) uint8 {
	if lane.Wraps {
		return 32 - lane.Bits
	}
	return 0
}

// Format describes the lanes and blobs that a set of rows has. It is immutable.
type Format struct {
	id            int
	lanes         []Lane
	blobLimits    []int
	vectors       int
	zeroRow       Row                 // stands in for a missing baseline
	defaultModels [numContexts]*model // used until better ones have been learnt
}

// NewFormat describes rows with the given lanes, and blobs of at most the given
// sizes in bytes. Formats that share [CodeTables] have small, distinct ids.
func NewFormat(id int, lanes []Lane, blobLimits []int) *Format {
	f := &Format{id: id, lanes: lanes, blobLimits: blobLimits, vectors: max(1, (len(lanes)+VectorLanes-1)/VectorLanes)}
	f.zeroRow = f.NewRow()
	withBaseline := defaultModel(lanes, true)
	for context := range f.defaultModels {
		f.defaultModels[context] = withBaseline
	}
	f.defaultModels[noBaseline] = defaultModel(lanes, false)
	return f
}

// ID returns the id that NewFormat was given.
func (f *Format) ID() int { return f.id }

// Lanes returns the format's lanes, which must not be changed.
func (f *Format) Lanes() []Lane { return f.lanes }

// BlobLimits returns the size limit of each blob, which must not be changed.
func (f *Format) BlobLimits() []int { return f.blobLimits }

// NewRow returns a row of zeros.
func (f *Format) NewRow() Row {
	return Row{make([]uint32, len(f.lanes)), make([]string, len(f.blobLimits))}
}

// Vectors returns how many vectors a padded row has: at least one.
func (f *Format) Vectors() int { return f.vectors }

// Stride returns how many lanes a padded row has.
func (f *Format) Stride() int { return f.vectors * VectorLanes }

// AllowsRuns reports whether the format's records can go in a [Run].
func (f *Format) AllowsRuns() bool {
	return len(f.blobLimits) == 0 && len(f.lanes) > 0 && len(f.lanes) <= maxRunLanes
}

// Package delta turns rows of integers into as few bits as it can, given older
// rows that the receiver is known to hold.
//
// It is the layer below package codec, shared with replication; games have no
// need of it. A record is, for every eight lanes,
//
//	mask      a prefix code: which lanes differ from their prediction
//	residual  for each of those, a prefix-coded size class and raw low bits
//
// followed by the blobs. The predictors and codes come from a [Book], which a
// [Trainer] improves from the records that pass through it.
package delta

import (
	"errors"
	"slices"
)

// ErrMalformed reports bits that no encoder wrote.
var ErrMalformed = errors.New("malformed encoding")

// Lane describes one 32-bit column of a row.
type Lane struct {
	// Bits is how many bits the lane's values span, from 1 to 32.
	Bits uint8
	// Wraps says that the lane holds a signed number of Bits bits on a circle.
	Wraps bool
	// Enum says that the lane's values are labels, not magnitudes.
	Enum bool
}

// Row is a value, or several side by side, as integers and byte strings.
type Row struct {
	Lanes []uint32
	Blobs []string
}

// Equal reports whether two rows of one format hold the same.
func (r Row) Equal(other Row) bool {
	return slices.Equal(r.Lanes, other.Lanes) && slices.Equal(r.Blobs, other.Blobs)
}

// Set copies src into r.
func (r Row) Set(src Row) {
	copy(r.Lanes, src.Lanes)
	copy(r.Blobs, src.Blobs)
}

// Format describes the rows of one sort. It is immutable.
type Format struct {
	id       int
	lanes    []Lane
	limits   []int
	groups   int
	zero     Row
	defaults [contexts]*model
}

// NewFormat describes rows with the given lanes, and blobs of at most the given
// sizes in bytes. Formats that share a [Book] have small, distinct ids.
func NewFormat(id int, lanes []Lane, blobLimits []int) *Format {
	f := &Format{id: id, lanes: lanes, limits: blobLimits, groups: max(1, (len(lanes)+groupLanes-1)/groupLanes)}
	f.zero = f.NewRow()
	absent, known := defaultModel(lanes, false), defaultModel(lanes, true)
	for c := range f.defaults {
		f.defaults[c] = known
	}
	f.defaults[0] = absent
	return f
}

// ID returns the id that NewFormat was given.
func (f *Format) ID() int { return f.id }

// Lanes returns the format's lanes, which must not be changed.
func (f *Format) Lanes() []Lane { return f.lanes }

// Blobs returns the size limit of each blob, which must not be changed.
func (f *Format) Blobs() []int { return f.limits }

// NewRow returns a row of zeros.
func (f *Format) NewRow() Row {
	return Row{make([]uint32, len(f.lanes)), make([]string, len(f.limits))}
}

// MaxBytes bounds the size of a record with the given lanes and blobs.
func MaxBytes(lanes []Lane, blobLimits []int) int {
	n := len(lanes)*maxLaneBits/8 + 1
	for _, limit := range blobLimits {
		n += limit + 24
	}
	return n
}

// Baseline is what both sides know of a value's past. The zero Baseline knows nothing.
type Baseline struct {
	// Age is how many steps old Newer is, or 0 if there is no such row.
	Age int
	// Span is how many steps Older lies before Newer, or 0 if there is no such row.
	Span int

	Newer, Older Row
}

// A context is a situation with statistics of its own: no baseline at all, or
// one of three states at one of eight ages.
const (
	single = iota // one row is known
	idle          // two are, and they are equal
	moving
	states

	contexts = 1 + states*8
)

var ageBuckets = [...]uint8{0, 0, 1, 2, 3, 4, 4, 5, 5, 6, 6, 6, 6, 7}

// inputs returns the context of b, the lanes to predict from, and the age in
// 1/256 of a span.
func (f *Format) inputs(b *Baseline) (context int, newer, older []uint32, reach int64) {
	if b.Age == 0 {
		return 0, f.zero.Lanes, f.zero.Lanes, 0
	}
	context = 1 + states*int(ageBuckets[min(b.Age, len(ageBuckets)-1)])
	switch {
	case b.Span == 0:
		return context + single, b.Newer.Lanes, b.Newer.Lanes, 0
	case slices.Equal(b.Newer.Lanes, b.Older.Lanes):
		return context + idle, b.Newer.Lanes, b.Newer.Lanes, 0
	}
	return context + moving, b.Newer.Lanes, b.Older.Lanes, reachOf(b.Age, b.Span)
}

func reachOf(age, span int) int64 { return int64(uint32(age) << 8 / uint32(span)) }

func (f *Format) baseBlobs(b *Baseline) []string {
	if b.Age == 0 {
		return f.zero.Blobs
	}
	return b.Newer.Blobs
}

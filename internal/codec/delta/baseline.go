package delta

import "slices"

// Baseline is up to two older rows of a value, which both sides hold. The zero Baseline has none.
// Time is in steps, which are snapshots, ticks or frames as the caller likes.
type Baseline struct {
	Age          int // how many steps old Newer is, or 0 if there is no such row
	Span         int // how many steps Older lies before Newer, or 0 if there is no such row
	Newer, Older Row
	// MaxEditBits, unless 0, ends the search for the edits of a blob, for a caller that has no use for a longer record.
	MaxEditBits int
}

// The states of a baseline that has an age.
const (
	stateSingle = iota // it has one row
	stateIdle          // it has two, with equal lanes
	stateMoving        // it has two that differ
	numStates
)

// A context is a sort of baseline, with a model of its own: none at all, or one of the states in one of eight age buckets.
const (
	noBaseline  = 0
	numContexts = 1 + numStates*8
)

// ageBuckets maps an age to its bucket. The last entry serves all greater ages too.
var ageBuckets = [...]uint8{0, 0, 1, 2, 3, 4, 4, 5, 5, 6, 6, 6, 6, 7}

// firstContext returns the context for an age above 0, less the state.
func firstContext(age int) int { return 1 + numStates*int(ageBuckets[min(age, len(ageBuckets)-1)]) }

// isMoving reports whether a context is for stateMoving.
func isMoving(context int) bool { return context != noBaseline && (context-1)%numStates == stateMoving }

// ageRatio returns age/span in 256ths: how far to extend the trend between a baseline's two rows.
func ageRatio(age, span int) int64 { return int64(uint32(age) << 8 / uint32(span)) }

// predictionInputs returns the context of b, the lanes to predict from, and their ageRatio, which is 0 without a trend.
func predictionInputs(f *Format, b *Baseline) (context int, newer, older []uint32, ratio int64) {
	if b.Age == 0 {
		return noBaseline, f.zeroRow.Lanes, f.zeroRow.Lanes, 0
	}
	context = firstContext(b.Age)
	switch {
	case b.Span == 0:
		return context + stateSingle, b.Newer.Lanes, b.Newer.Lanes, 0
	case slices.Equal(b.Newer.Lanes, b.Older.Lanes):
		return context + stateIdle, b.Newer.Lanes, b.Newer.Lanes, 0
	}
	return context + stateMoving, b.Newer.Lanes, b.Older.Lanes, ageRatio(b.Age, b.Span)
}

func baselineBlobs(f *Format, b *Baseline) []string {
	if b.Age == 0 {
		return f.zeroRow.Blobs
	}
	return b.Newer.Blobs
}

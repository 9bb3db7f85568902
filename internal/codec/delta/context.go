package delta

import (
	"slices"
)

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

// defaults is what the coder keeps with each format.
type defaults struct {
	zero   Row
	models [contexts]*model
}

func newDefaults(f *Format) *defaults {
	d := &defaults{zero: f.NewRow()}
	absent, known := defaultModel(f.Lanes(), false), defaultModel(f.Lanes(), true)
	for c := range d.models {
		d.models[c] = known
	}
	d.models[0] = absent
	return d
}

// inputs returns the context of b, the lanes to predict from, and the age in
// 1/256 of a span.
func inputs(f *Format, b *Baseline) (context int, newer, older []uint32, reach int64) {
	if b.Age == 0 {
		zero := f.defaults.zero.Lanes
		return 0, zero, zero, 0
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

func baseBlobs(f *Format, b *Baseline) []string {
	if b.Age == 0 {
		return f.defaults.zero.Blobs
	}
	return b.Newer.Blobs
}

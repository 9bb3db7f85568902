package schema

import (
	"math"

	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/prefetch"
)

// Ring holds the rows of recent ticks. Each has one lane beyond its schema's, the mark, for the holder's own use.
type Ring struct {
	ticks                    []int64 // which tick each entry holds
	lanes                    []uint32
	blobs                    []string
	lanesPerRow, blobsPerRow int
}

// NewRing returns an empty ring for the given number of consecutive ticks.
func (s *Schema) NewRing(ticks int64) *Ring {
	r := &Ring{ticks: make([]int64, ticks), lanesPerRow: len(s.Lanes()) + 1, blobsPerRow: len(s.BlobLimits())}
	r.lanes = make([]uint32, len(r.ticks)*r.lanesPerRow)
	r.blobs = make([]string, len(r.ticks)*r.blobsPerRow)
	r.Clear()
	return r
}

// NewMarkedRow returns a row like those of a ring.
func (s *Schema) NewMarkedRow() delta.Row {
	return delta.Row{Lanes: make([]uint32, len(s.Lanes())+1), Blobs: make([]string, len(s.BlobLimits()))}
}

// Mark returns the extra lane of a ring's row, which is its last.
func Mark(row delta.Row) *uint32 { return &row.Lanes[len(row.Lanes)-1] }

// Clear forgets every row.
func (r *Ring) Clear() {
	for i := range r.ticks {
		r.ticks[i] = math.MinInt64
	}
}

func (r *Ring) entry(tick int64) (int, delta.Row) {
	i := int(uint64(tick) % uint64(len(r.ticks)))
	return i, delta.Row{Lanes: r.lanes[i*r.lanesPerRow:][:r.lanesPerRow], Blobs: r.blobs[i*r.blobsPerRow:][:r.blobsPerRow]}
}

// Get returns a tick's row, if the ring has it.
func (r *Ring) Get(tick int64) (delta.Row, bool) {
	i, row := r.entry(tick)
	return row, r.ticks[i] == tick
}

// Prefetch starts loading a tick's entry.
func (r *Ring) Prefetch(tick int64) {
	i, row := r.entry(tick)
	prefetch.Value(&r.ticks[i])
	prefetch.Value(Mark(row))
}

// Put returns the row to fill for a tick. Its blobs start as the last tick's, so that capturing unchanged ones allocates nothing.
func (r *Ring) Put(tick int64) delta.Row {
	i, row := r.entry(tick)
	r.ticks[i] = tick
	if r.blobsPerRow > 0 {
		_, last := r.entry(tick - 1)
		copy(row.Blobs, last.Blobs)
	}
	return row
}

// Overwritten reports whether a tick's entry has been taken by a later one.
func (r *Ring) Overwritten(tick int64) bool {
	i, _ := r.entry(tick)
	return r.ticks[i] > tick
}

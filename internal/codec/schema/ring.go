package schema

import (
	"math"

	"github.com/oyako-net/oyako/internal/codec/delta"
)

// Ring holds the rows of recent ticks. Each has one lane beyond its schema's, the mark, for the holder's own use.
type Ring struct {
	ticks        []int64
	lanes        []uint32
	blobs        []string
	width, texts int
}

// NewRing returns an empty ring for so many consecutive ticks.
func (s *Schema) NewRing(ticks int64) *Ring {
	r := &Ring{ticks: make([]int64, ticks), width: len(s.Lanes()) + 1, texts: len(s.BlobLimits())}
	r.lanes, r.blobs = make([]uint32, len(r.ticks)*r.width), make([]string, len(r.ticks)*r.texts)
	r.Clear()
	return r
}

// NewMarkedRow returns a row like those of a ring.
func (s *Schema) NewMarkedRow() delta.Row {
	return delta.Row{Lanes: make([]uint32, len(s.Lanes())+1), Blobs: make([]string, len(s.BlobLimits()))}
}

// Mark returns a row's last lane.
func Mark(row delta.Row) *uint32 { return &row.Lanes[len(row.Lanes)-1] }

// Clear forgets every row.
func (r *Ring) Clear() {
	for i := range r.ticks {
		r.ticks[i] = math.MinInt64
	}
}

func (r *Ring) slot(tick int64) (int, delta.Row) {
	i := int(uint64(tick) % uint64(len(r.ticks)))
	return i, delta.Row{Lanes: r.lanes[i*r.width:][:r.width], Blobs: r.blobs[i*r.texts:][:r.texts]}
}

// Get returns a tick's row, if the ring has it.
func (r *Ring) Get(tick int64) (delta.Row, bool) {
	i, row := r.slot(tick)
	return row, r.ticks[i] == tick
}

// Put returns the row to fill for a tick. Its blobs start as the last tick's, so that capturing unchanged ones allocates nothing.
func (r *Ring) Put(tick int64) delta.Row {
	i, row := r.slot(tick)
	r.ticks[i] = tick
	if r.texts > 0 {
		_, last := r.slot(tick - 1)
		copy(row.Blobs, last.Blobs)
	}
	return row
}

// Overwritten reports whether a tick's place has been taken by a later one.
func (r *Ring) Overwritten(tick int64) bool {
	i, _ := r.slot(tick)
	return r.ticks[i] > tick
}

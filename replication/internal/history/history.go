package history

import (
	"math/bits"

	"github.com/oyako-net/oyako/internal/codec/delta"
)

const (
	// Depth is the length of a track's window: how many steps, up to its newest, it can return rows for.
	Depth = 32
	// MaxAge is the oldest baseline that a sender may name.
	MaxAge = 24
	// MaxLag is how far behind the newest a datagram may arrive and still find its baseline.
	MaxLag = Depth - 1 - MaxAge

	pageRows  = 64
	pageLanes = 1 << 10 // in one plane; wide rows get smaller pages
)

// Pool hands out tracks for rows of one format.
type Pool struct {
	format   *delta.Format
	free     []Track
	capacity int // tracks made so far
}

// NewPool returns an empty pool.
func NewPool(f *delta.Format) *Pool { return &Pool{format: f} }

// page is the memory of several tracks. It has a plane for each step of the window, with a row of
// each track, so that entities that change together are read and written in memory order.
type page struct {
	pool                     *Pool
	blobs                    []string
	rows, lanes, blobsPerRow int
	planeVectors             int // the size of a plane
}

// offset returns how many vectors after Track.first a track's row for a step lies.
func (p *page) offset(step int64) int { return int(step&(Depth-1)) * p.planeVectors }

// New returns an empty track.
func (p *Pool) New() Track {
	if len(p.free) == 0 {
		pg := &page{pool: p, lanes: len(p.format.Lanes()), blobsPerRow: len(p.format.BlobLimits())}
		vectors := p.format.Vectors()
		pg.rows = max(1, min(p.capacity, pageRows, pageLanes/p.format.Stride()))
		pg.planeVectors = pg.rows * vectors
		lanes := make([]delta.Vector, Depth*pg.planeVectors)
		pg.blobs = make([]string, Depth*pg.rows*pg.blobsPerRow)
		for row := pg.rows - 1; row >= 0; row-- {
			p.free = append(p.free, Track{first: &lanes[row*vectors], page: pg, pageRow: uint8(row)})
		}
		p.capacity += pg.rows
	}
	t := p.free[len(p.free)-1]
	p.free = p.free[:len(p.free)-1]
	return t
}

// Track holds one entity's recent rows. It stores a row only for the steps at which
// it is given one, so an entity at rest costs nothing.
type Track struct {
	first   *delta.Vector // its padded row in the first plane
	newest  int64         // a step
	stored  uint32        // bit n: there is a row for step newest-n
	pageRow uint8         // its position in each plane
	page    *page
}

// Release returns the track to its pool and leaves t zero. A zero track may be released.
func (t *Track) Release() {
	if t.page != nil {
		t.Clear()
		t.page.pool.free = append(t.page.pool.free, *t)
		*t = Track{}
	}
}

// Clear forgets every row.
func (t *Track) Clear() {
	for step := int64(0); step < Depth && t.page.blobsPerRow > 0; step++ {
		clear(t.row(step).Blobs)
	}
	t.stored, t.newest = 0, 0
}

// Newest returns the step of the newest row.
func (t *Track) Newest() int64 { return t.newest }

// Last returns the newest row.
func (t *Track) Last() delta.Row { return t.row(t.newest) }

func (t *Track) row(step int64) delta.Row {
	p := t.page
	at := int(step&(Depth-1))*p.rows + int(t.pageRow)
	return delta.Row{Lanes: t.padded(step).Lanes(p.lanes), Blobs: p.blobs[at*p.blobsPerRow : (at+1)*p.blobsPerRow]}
}

func (t *Track) padded(step int64) *delta.Vector {
	return t.first.Next(t.page.offset(step))
}

// LastPadded is Last for a format without blobs.
func (t *Track) LastPadded() *delta.Vector { return t.padded(t.newest) }

// AtPadded is At for a format without blobs. It returns nil if there is no such row.
func (t *Track) AtPadded(step int64) *delta.Vector {
	if offset, ok := t.offsetAt(step); ok {
		return t.first.Next(offset)
	}
	return nil
}

func (t *Track) offsetAt(step int64) (offset int, ok bool) {
	step = min(step, t.newest)
	older := t.stored >> uint64(t.newest-step)
	if older == 0 {
		return 0, false
	}
	return t.page.offset(step - int64(bits.TrailingZeros32(older))), true
}

// canShift reports whether advancing to a step is a plain shift: it is the next, and no row that is
// still needed leaves the window.
func (t *Track) canShift(step int64) bool { return step == t.newest+1 && t.stored>>(Depth-2) != 2 }

// PutPadded is Put for a format without blobs, and a step after the newest.
func (t *Track) PutPadded(step int64, row *delta.Vector, vectors int) {
	if t.canShift(step) {
		t.newest, t.stored = step, t.stored<<1
	} else {
		t.advance(step)
	}
	t.stored |= 1
	t.padded(step).Set(row, vectors)
}

// At sets row to the newest one that is not after step, and reports whether there is one.
func (t *Track) At(step int64, row *delta.Row) bool {
	step = min(step, t.newest)
	older := t.stored >> uint64(t.newest-step)
	if older == 0 {
		return false
	}
	*row = t.row(step - int64(bits.TrailingZeros32(older)))
	return true
}

// Put stores a copy of row, unless step is too far behind the newest.
func (t *Track) Put(step int64, row delta.Row) {
	if step > t.newest || t.stored == 0 {
		t.advance(step)
	}
	if age := uint64(t.newest - step); age < Depth {
		t.stored |= 1 << age
		t.row(step).Set(row)
	}
}

// advance moves the window on to a step. The newest row that leaves it is still
// the value at the window's first step, so it is copied there unless that step has its own.
func (t *Track) advance(step int64) {
	shift := min(uint64(step-t.newest), Depth)
	dropped := t.stored >> (Depth - shift)
	t.stored <<= shift
	if dropped != 0 && t.stored>>(Depth-1) == 0 {
		age := Depth - int64(shift) + int64(bits.TrailingZeros32(dropped))
		t.row(step - (Depth - 1)).Set(t.row(t.newest - age))
		t.stored |= 1 << (Depth - 1)
	}
	t.newest = step
}

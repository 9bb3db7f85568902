package snapshot

import (
	"errors"
	"math"

	"github.com/oyako-net/oyako/codec/delta"
	"github.com/oyako-net/oyako/internal/bitio"
	"github.com/oyako-net/oyako/replication/internal/history"
	"github.com/oyako-net/oyako/replication/internal/link"
)

// ErrNoBaseline is for a record that builds on a row that the client does not hold. No correct server sends one.
var ErrNoBaseline = errors.New("a record names a baseline that this client does not hold")

// Receiver is the recent past of every entity on a client.
type Receiver struct {
	// Newest is the newest snapshot of which anything has been accepted.
	Newest int64
	// Batch is what was last read.
	Batch Batch

	shapes   *Shapes
	blocks   []*[blockSize]slot
	floor    int64 // snapshots before it are of another level
	books    [1 << bookBits]*delta.Book
	edition  int64
	parcels  map[uint32]*pinned
	serial   uint32 // of the batch
	base     delta.Baseline
	r        bitio.Reader
	complete int64 // the newest snapshot of which every part has come
	parts    int   // of Newest, that have come
	total    int   // that Newest has, or 0 if that is not known
}

// slot is the entity at one index.
type slot struct {
	Header // zero while there is none
	track  history.Track
	start  int64  // the snapshot that brought this header, or the removal
	newest int64  // the newest snapshot that has spoken of this index
	serial uint32 // the last batch that named it
}

// pinned is an entity's last parcel.
type pinned struct {
	Header
	row      delta.Row
	snapshot int64
}

// NewReceiver returns a receiver that takes nothing until it is Reset.
func NewReceiver(shapes *Shapes) *Receiver {
	return &Receiver{shapes: shapes, floor: math.MaxInt64, parcels: map[uint32]*pinned{}}
}

// Reset forgets every entity, and takes only snapshots from floor on.
func (rc *Receiver) Reset(floor int64) {
	for _, b := range rc.blocks {
		for i := 0; b != nil && i < blockSize; i++ {
			b[i].track.Release()
		}
	}
	clear(rc.parcels)
	rc.blocks, rc.floor, rc.Newest, rc.complete = nil, floor, max(rc.Newest, floor-1), floor-1
}

func (rc *Receiver) block(number int) *[blockSize]slot {
	if missing := number + 1 - len(rc.blocks); missing > 0 {
		rc.blocks = append(rc.blocks, make([]*[blockSize]slot, missing)...)
	}
	if rc.blocks[number] == nil {
		rc.blocks[number] = new([blockSize]slot)
	}
	return rc.blocks[number]
}

func (rc *Receiver) slot(index uint32) *slot {
	return &rc.block(int(index / blockSize))[index%blockSize]
}

// Floor returns the first snapshot of the present level.
func (rc *Receiver) Floor() int64 { return rc.floor }

// Settled returns the newest snapshot in which every entity that has not been heard
// of is taken to be unchanged. It is a guess only while the budget cuts every snapshot short.
func (rc *Receiver) Settled() int64 {
	if rc.Newest-rc.complete > history.MaxLag {
		return rc.Newest - 1
	}
	return rc.complete
}

// Heard returns the newest snapshot that has spoken of an index.
func (rc *Receiver) Heard(index uint32) int64 { return rc.slot(index).newest }

func (rc *Receiver) begin(snapshot int64) *Batch {
	b := &rc.Batch
	*b = Batch{
		Snapshot: snapshot, Records: b.Records[:0], part: -1,
		Rows:    delta.Row{Lanes: b.Rows.Lanes[:0], Blobs: b.Rows.Blobs[:0]},
		initial: delta.Row{Lanes: b.initial.Lanes[:0], Blobs: b.initial.Blobs[:0]},
	}
	rc.serial++
	return b
}

// Read decodes a datagram's state into Batch, and changes nothing else that
// shows. Expected is about what the server's newest snapshot is by now.
func (rc *Receiver) Read(r *bitio.Reader, expected int64) error {
	b := rc.begin(bitio.Unwrap(r.Read(snapshotBits), snapshotBits, expected))
	edition := bitio.Unwrap(r.Read(bookBits), bookBits, rc.edition)
	b.part = r.Below(math.MaxInt32)
	if b.Snapshot < max(rc.floor, rc.Newest-history.MaxLag) || edition > rc.edition {
		return link.ErrStale
	}
	book := rc.books[edition&(1<<bookBits-1)]
	var c cursor
	for r.Bool() {
		block, basis, members := c.read(r)
		if err := rc.readSegment(r, book, block, basis, members); err != nil {
			return err
		}
	}
	if b.complete = r.Bool(); r.Failed() {
		return link.ErrMalformed
	}
	return nil
}

func (rc *Receiver) readSegment(r *bitio.Reader, book *delta.Book, block int, basis basis, members uint64) error {
	b, base, slots := &rc.Batch, &rc.base, rc.block(block)
	base.Age, base.Span = int(basis.age), 0
	if basis.paired {
		base.Span = pairSpan
	}
	baseline := b.Snapshot - int64(basis.age)
	for i := range ones(members) {
		s := &slots[i]
		if s.serial == rc.serial || r.Failed() {
			return link.ErrMalformed
		}
		s.serial = rc.serial
		b.Records = append(b.Records, Record{Index: uint32(block*blockSize + i)})
		rec := &b.Records[len(b.Records)-1]
		switch {
		case basis.removal:
			continue
		case basis.age == 0:
			if rc.readIntroduction(r, rec); r.Failed() {
				return link.ErrMalformed
			}
		case b.Snapshot < s.start:
			return link.ErrStale // it is in a shape that the entity no longer has
		case s.Shape == nil || !s.track.At(baseline, &base.Newer) || basis.paired && !s.track.At(baseline-pairSpan, &base.Older):
			return ErrNoBaseline
		default:
			rec.Header, rec.Rested = s.Header, baseline
		}
		rec.Lane, rec.Blob = extend(&b.Rows, rec.Shape.Format)
		book.Decode(r, rec.Shape.Format, b.Row(rec), base)
	}
	return nil
}

func (rc *Receiver) readIntroduction(r *bitio.Reader, rec *Record) {
	if rec.Header = readHeader(r, rec.Index, rc.shapes); !r.Failed() && rec.Shape.Seed != nil {
		rec.initialLane, rec.initialBlob = extend(&rc.Batch.initial, rec.Shape.Seed)
		(*delta.Book)(nil).Decode(r, rec.Shape.Seed, rc.Batch.Initial(rec), &delta.Baseline{})
	}
}

// Commit makes Batch part of the past, and marks in its records what each means.
func (rc *Receiver) Commit() {
	b := &rc.Batch
	for i := range b.Records {
		rec := &b.Records[i]
		s := rc.slot(rec.Index)
		rec.Late = b.Snapshot <= s.newest
		if rec.Header != s.Header || rec.Shape == nil {
			// Of two headers the newer wins. The server has seen the change, so it will not build on the loser.
			if rec.Void = rec.Late; rec.Void {
				continue
			}
			rc.replace(s, rec)
		}
		if s.newest = max(s.newest, b.Snapshot); rec.Shape != nil {
			rec.Rested = max(rec.Rested, min(rc.complete, b.Snapshot-1))
			s.track.Put(b.Snapshot, b.Row(rec))
		}
	}
	if b.part >= 0 {
		rc.countPart(b)
	}
}

func (rc *Receiver) replace(s *slot, rec *Record) {
	s.track.Release()
	s.Header, s.start = rec.Header, rc.Batch.Snapshot
	if rec.New = rec.Shape != nil; rec.New {
		s.track = rec.Shape.pool.New()
	}
	if p := rc.parcels[rec.Index]; p != nil && p.snapshot < s.start && p.Header != s.Header {
		delete(rc.parcels, rec.Index)
	}
}

func (rc *Receiver) countPart(b *Batch) {
	if b.Snapshot > rc.Newest {
		rc.Newest, rc.parts, rc.total = b.Snapshot, 0, 0
	}
	if b.Snapshot == rc.Newest {
		if rc.parts++; b.complete {
			rc.total = b.part + 1
		}
		if rc.parts == rc.total {
			rc.complete = b.Snapshot
		}
	}
}

// Unpack reads a message from Channel into Batch, which is then to be committed.
func (rc *Receiver) Unpack(message []byte) error {
	r := &rc.r
	r.Reset(message)
	if r.Bool() {
		return rc.unpackParcel(r)
	}
	rc.begin(0)
	book, err := rc.books[rc.edition&(1<<bookBits-1)].ReadChanges(r, func() *delta.Format {
		if shape := rc.shapes.read(r); shape != nil {
			return shape.Format
		}
		return nil
	})
	if err != nil {
		return link.ErrMalformed
	}
	rc.edition++
	rc.books[rc.edition&(1<<bookBits-1)] = book
	return nil
}

func (rc *Receiver) unpackParcel(r *bitio.Reader) error {
	b := rc.begin(int64(r.Uint()))
	rec := Record{Index: uint32(r.Read(indexBits))}
	var base delta.Baseline
	chained := r.Bool()
	last := rc.parcels[rec.Index]
	switch {
	case b.Snapshot < rc.floor || chained && last == nil:
		return nil // its entity has gone since
	case chained:
		rec.Header, base = last.Header, delta.Baseline{Age: 1, Newer: last.row}
	default:
		if rc.readIntroduction(r, &rec); r.Failed() {
			return link.ErrMalformed
		}
	}
	rec.Lane, rec.Blob = extend(&b.Rows, rec.Shape.Format)
	if (*delta.Book)(nil).Decode(r, rec.Shape.Format, b.Row(&rec), &base); r.Failed() {
		return link.ErrMalformed
	}
	if !chained {
		last = &pinned{Header: rec.Header, row: rec.Shape.Format.NewRow()}
		rc.parcels[rec.Index] = last
	}
	last.row.Set(b.Row(&rec))
	last.snapshot = b.Snapshot
	if s := rc.slot(rec.Index); b.Snapshot > s.newest && (!chained || s.Header == rec.Header) {
		b.Records = append(b.Records, rec)
	}
	return nil
}

package snapshot

import (
	"math/bits"

	"github.com/oyako-net/oyako/internal/codec/bitio"
	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/internal/history"
)

// Encoder is one goroutine's room for serving clients. It encodes each of a store's records at most once a snapshot.
type Encoder struct {
	store   *Store
	trainer *delta.Trainer // nil unless it learns
	arena   bitio.Writer   // the records of this snapshot
	cache
	base     delta.Baseline
	run      delta.Run
	mixed    records        // those of the mixed view at hand, by place
	tracks   history.Tracks // and copies of their tracks
	removals records        // of which there are none, but for a roster
	tables   struct {
		from, to *delta.CodeTables
		message  []byte
	}
	unseated []uint64 // by block; all zero between two clients
}

// NewEncoder returns a coder. Those of one store may work at the same time, between End and
// the next Begin. At most one may learn: the code tables improve by the records that it sees.
func (s *Store) NewEncoder(learns bool) *Encoder {
	c := &Encoder{store: s}
	if learns {
		c.trainer, s.ahead.trainer = s.trainer, s.trainer
	}
	s.coders = append(s.coders, c)
	return c
}

// start forgets the last snapshot's records, and takes those of a coder that has finished, if there is one.
func (k *Encoder) start(from *Encoder) {
	k.arena.Reset()
	if k.recipes, k.used = k.recipes[:0], 0; from == nil {
		return
	}
	k.arena.Splice(&from.arena, 0, from.arena.Len())
	for i, d := range from.recipes {
		copy(k.sheet(d.recipe, len(from.sheets[i]), 0), from.sheets[i])
	}
}

// records returns the wanted records of a view, and encodes those that no client has needed yet.
func (k *Encoder) records(v *group, how recipe, want uint64) *records {
	if v.sparse == nil {
		c := k.of(k.sheet(how, len(k.store.blocks), 0), v.number)
		k.complete(c, v, how, want&^c.have)
		return c
	}
	sheet := k.sheet(how, len(k.store.blocks), bits.OnesCount64(want))
	k.mixed.borrow(sheet, v.sparse, want)
	missing := want &^ k.mixed.have
	k.complete(&k.mixed, v, how, missing)
	for place := range ones(missing) {
		index := v.sparse.index[place]
		k.of(sheet, int(index/blockSize)).adopt(int(index%blockSize), &k.mixed, place)
	}
	return &k.mixed
}

func (k *Encoder) complete(c *records, v *group, how recipe, missing uint64) {
	if missing == 0 {
		return
	}
	for rest := missing; rest != 0; {
		if i := bits.TrailingZeros64(rest); how.basis.age > 0 && v.face(how.role, i).shape.runs {
			rest = k.encodeRun(c, v, how, rest)
		} else {
			k.encode(c, v, how, i)
			rest &= rest - 1
		}
	}
	if c.have == 0 {
		c.batch = missing &^ c.large
	}
	c.have |= missing
}

// encodeRun encodes the first of some records and those after it that have its shape. It returns the others.
func (k *Encoder) encodeRun(c *records, v *group, how recipe, members uint64) (rest uint64) {
	run, shape := &k.run, v.face(how.role, bits.TrailingZeros64(members)).shape
	run.Age, run.Span = int(how.basis.age), how.basis.span()
	if v.sparse == nil {
		rest = v.block.tracks[how.role&1].Gather(run, members, shape.pool, k.store.now, k.store.now)
	} else {
		for place := range ones(members) {
			k.tracks[place] = *v.face(how.role, place).track
		}
		rest = k.tracks.Gather(run, members, shape.pool, k.store.now, k.store.now)
	}
	if run.Count == 0 {
		panic("snapshot: a client holds a baseline that the history lacks")
	}
	at := int32(k.arena.Len())
	if k.trainer != nil && shape.told.Load() {
		k.trainer.EncodeRun(&k.arena, how.tables, shape.Format, run)
	} else {
		how.tables.EncodeRun(&k.arena, shape.Format, run)
	}
	for _, end := range run.Ends[:run.Count] {
		i := bits.TrailingZeros64(members) % blockSize
		c.extents[i].from, c.extents[i].to, at, members = at, end, end, members&(members-1)
	}
	return rest
}

func (k *Encoder) encode(c *records, v *group, how recipe, i int) {
	w, base, f := &k.arena, &k.base, v.face(how.role, i)
	from, row := w.Len(), f.track.Last()
	switch base.Age, base.Span = int(how.basis.age), how.basis.span(); {
	case base.Age > 0:
		f.track.At(k.store.now-int64(base.Age), &base.Newer)
		f.track.At(k.store.now-int64(base.Age+base.Span), &base.Older)
	case blobBits(row) > maxRecordBits:
		c.large |= 1 << i
		return
	default:
		k.store.introduce(w, v.header(how.role, i))
	}
	if k.trainer != nil {
		k.trainer.Encode(w, how.tables, f.shape.Format, row, *base)
	} else {
		how.tables.Encode(w, f.shape.Format, row, *base)
	}
	if w.Len()-from > maxRecordBits {
		w.Truncate(from)
		c.large |= 1 << i
	}
	c.extents[i].from, c.extents[i].to = int32(from), int32(w.Len())
}

// introduce writes what precedes a row that has no baseline.
func (s *Store) introduce(w *bitio.Writer, h Header) {
	h.write(w)
	h.Shape.told.Store(true)
	if f := h.Shape.InitialFormat; f != nil {
		s.initial.Lock()
		defer s.initial.Unlock()
		delta.DefaultTables.Encode(w, f, s.Initial(plan.Index(h.ID), h.Shape), delta.Baseline{})
	}
}

func blobBits(row delta.Row) (n int) {
	for _, blob := range row.Blobs {
		n += 8 * len(blob)
	}
	return n
}

package snapshot

import (
	"math/bits"

	"github.com/oyako-net/oyako/internal/bitio"
	"github.com/oyako-net/oyako/internal/delta"
	"github.com/oyako-net/oyako/internal/plan"
)

// Coder encodes a store's records for one goroutine, each at most once a snapshot.
type Coder struct {
	store    *Store
	trainer  delta.Trainer // nil unless it learns
	caches   []cache       // by block
	arena    bitio.Writer  // the records of this snapshot
	base     delta.Baseline
	run      delta.Run
	removals records // of which there are none, but for a roster
}

// NewCoder returns a coder. Those of one store may work at the same time, between End and
// the next Begin. At most one may learn: the code tables improve by the records that it sees.
func (s *Store) NewCoder(learns bool) *Coder {
	c := &Coder{store: s}
	if learns {
		c.trainer = s.trainer
	}
	s.coders = append(s.coders, c)
	return c
}

// cache is the records of one block.
type cache struct {
	snapshot int64
	recipes  []recipe
	records  []*records // beside recipes, and spare ones after
}

// recipe is all that a record depends on, besides its entity.
type recipe struct {
	role  plan.Role
	basis basis
	book  delta.Book
}

// records are those of one block and recipe that some client has needed in this snapshot.
type records struct {
	roster  roster // of the last segment that was made of them
	misses  int    // times that some were missing
	have    uint64
	large   uint64                              // of have: too large for a datagram, and not in the arena
	batch   uint64                              // of have: encoded in one go, so that they lie end to end
	extents [blockSize]struct{ from, to int32 } // bits of the coder's arena
}

// records encodes what is missing of the wanted records.
func (k *Coder) records(b *block, how recipe, want uint64) *records {
	c := k.find(b, how)
	missing := want &^ c.have
	for rest := missing; rest != 0; {
		if i := bits.TrailingZeros64(rest) % blockSize; how.basis.age > 0 && b.faces[how.role&1][i].shape.runs {
			rest = k.encodeRun(c, &b.faces[how.role&1], how, rest, k.trainer)
		} else {
			k.encode(c, b, how, i)
			rest &= rest - 1
		}
	}
	if c.have == 0 {
		c.batch = missing &^ c.large
	}
	if c.have |= missing; missing != 0 {
		if c.misses++; c.misses == popular && how.role == plan.Observer && how.basis.age > 0 {
			k.encodeAhead(c, b, how)
		}
	}
	return c
}

// popular is how many clients must have wanted further records of a recipe for the rest to be encoded ahead.
const popular = 4

// encodeAhead encodes a block's other changed entities, since one run costs less than a few
// single records. Nothing is learnt from them: nobody may be sent them.
func (k *Coder) encodeAhead(c *records, b *block, how recipe) {
	faces, newer, ahead := &b.faces[plan.Observer], k.store.now-int64(how.basis.age), uint64(0)
	for n := newer + 1; n <= k.store.now; n++ {
		ahead |= b.change[plan.Observer][plane(n)]
	}
	ahead &= b.seen &^ c.have
	for i := range ones(ahead) {
		if f := &faces[i]; !f.shape.runs || f.track.AtPadded(newer-int64(how.basis.span())) == nil {
			ahead &^= 1 << i
		}
	}
	for c.have |= ahead; ahead != 0; {
		ahead = k.encodeRun(c, faces, how, ahead, nil)
	}
}

// encodeRun encodes the first of some records and those after it that have its shape. It returns the others.
func (k *Coder) encodeRun(c *records, faces *[blockSize]face, how recipe, members uint64, trainer delta.Trainer) (rest uint64) {
	run, shape := &k.run, faces[bits.TrailingZeros64(members)%blockSize].shape
	run.Age, run.Span = int(how.basis.age), how.basis.span()
	newer, n := k.store.now-int64(run.Age), 0
	older := newer - int64(run.Span)
	for rest = members; rest != 0; rest &= rest - 1 {
		f := &faces[bits.TrailingZeros64(rest)%blockSize]
		if f.shape != shape {
			break
		}
		n &= blockSize - 1
		run.Rows[n], run.Newer[n], run.Older[n] = f.track.LastPadded(), f.track.AtPadded(newer), f.track.AtPadded(older)
		n++
	}
	at := int32(k.arena.Len())
	if run.Count = n; trainer != nil {
		trainer.EncodeRun(&k.arena, how.book, shape.Format, run)
	} else {
		how.book.EncodeRun(&k.arena, shape.Format, run)
	}
	for _, end := range run.Ends[:n] {
		i := bits.TrailingZeros64(members) % blockSize
		c.extents[i].from, c.extents[i].to, at, members = at, end, end, members&(members-1)
	}
	return rest
}

func (k *Coder) encode(c *records, b *block, how recipe, i int) {
	w, base, f := &k.arena, &k.base, &b.faces[how.role&1][i]
	from, row := w.Len(), f.track.Last()
	switch base.Age, base.Span = int(how.basis.age), how.basis.span(); {
	case base.Age > 0:
		f.track.At(k.store.now-int64(base.Age), &base.Newer)
		f.track.At(k.store.now-int64(base.Age+base.Span), &base.Older)
	case blobBits(row) > maxRecordBits:
		c.large |= 1 << i
		return
	default:
		k.store.introduce(w, b.header(how.role, i))
	}
	if k.trainer != nil {
		k.trainer.Encode(w, how.book, f.shape.Format, row, *base)
	} else {
		how.book.Encode(w, f.shape.Format, row, *base)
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
	if f := h.Shape.Seed; f != nil {
		s.initial.Lock()
		defer s.initial.Unlock()
		delta.FirstBook.Encode(w, f, s.Initial(plan.Index(h.ID), h.Shape), delta.Baseline{})
	}
}

func blobBits(row delta.Row) (n int) {
	for _, blob := range row.Blobs {
		n += 8 * len(blob)
	}
	return n
}

func (k *Coder) find(b *block, how recipe) *records {
	if missing := b.number + 1 - len(k.caches); missing > 0 {
		k.caches = append(k.caches, make([]cache, missing)...)
	}
	cache := &k.caches[b.number]
	if cache.snapshot != k.store.now {
		cache.snapshot, cache.recipes = k.store.now, cache.recipes[:0]
	}
	for i := range cache.recipes {
		if cache.recipes[i] == how {
			return cache.records[i]
		}
	}
	if len(cache.recipes) == len(cache.records) {
		cache.records = append(cache.records, new(records))
	}
	c := cache.records[len(cache.recipes)]
	cache.recipes, c.misses, c.have, c.large, c.batch = append(cache.recipes, how), 0, 0, 0, 0
	return c
}

// splice copies the members' records from the arena, in as few pieces as it can. It reports false once they are more than room bits.
func (c *records) splice(w, arena *bitio.Writer, members uint64, room int) bool {
	for members != 0 {
		first := bits.TrailingZeros64(members)
		piece := uint64(1) << first
		if c.batch&piece != 0 {
			// It runs until the members and the batch first differ.
			differ := (members ^ c.batch) &^ (piece - 1)
			piece = members & (differ&-differ - 1)
		}
		from, to := int(c.extents[first].from), int(c.extents[bits.Len64(piece)-1].to)
		if room -= to - from; room < 0 {
			return false
		}
		w.Splice(arena, from, to)
		members &^= piece
	}
	return true
}

// fitting returns the first of the members, as many as take at most room bits.
func (c *records) fitting(members uint64, room int) uint64 {
	for i := range ones(members) {
		if room -= int(c.extents[i].to - c.extents[i].from); room < 0 {
			return members & (1<<i - 1)
		}
	}
	return members
}

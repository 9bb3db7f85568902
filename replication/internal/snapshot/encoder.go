package snapshot

import (
	"math/bits"

	"github.com/oyako-net/oyako/internal/codec/bitio"
	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/replication/internal/history"
)

// Encoder is one goroutine's working memory for serving clients. It encodes each of a store's records at most once a snapshot.
type Encoder struct {
	store   *Store
	trainer *delta.Trainer // nil unless it learns
	arena   bitio.Writer   // the records of this snapshot
	recordCache
	base         delta.Baseline
	run          delta.Run
	sparse       recordSet      // the current sparse group's records, by slot
	sparseTracks history.Tracks // and copies of their tracks
	removals     recordSet      // has no records; it only caches the members of removals
	lastTables   struct {       // the last result of tablesMessage
		from, to *delta.CodeTables
		message  []byte
	}
	unassigned []uint64 // by block, for Sender.assignSlots; all zero between two clients
}

// NewEncoder returns an encoder. Those of one store may work concurrently, between End and
// the next Begin. At most one may learn: the code tables are trained on the records that it encodes.
func (s *Store) NewEncoder(learns bool) *Encoder {
	e := &Encoder{store: s}
	if learns {
		e.trainer, s.preEncoder.trainer = s.trainer, s.trainer
	}
	s.encoders = append(s.encoders, e)
	return e
}

// reset forgets the last snapshot's records, and starts with those of another encoder, unless that is nil.
func (e *Encoder) reset(from *Encoder) {
	e.arena.Reset()
	e.keys, e.used = e.keys[:0], 0
	if from == nil {
		return
	}
	e.arena.Splice(&from.arena, 0, from.arena.Len())
	for i, d := range from.keys {
		copy(e.lookup(d.recordKey, len(from.byKey[i]), 0), from.byKey[i])
	}
}

// records returns the wanted records of a group, and encodes those that no client has needed yet.
func (e *Encoder) records(g *group, key recordKey, want uint64) *recordSet {
	if g.sparse == nil {
		set := e.writable(e.lookup(key, len(e.store.blocks), 0), g.number)
		e.encodeMissing(set, g, key, want&^set.encoded)
		return set
	}
	byBlock := e.lookup(key, len(e.store.blocks), bits.OnesCount64(want))
	e.sparse.gatherFrom(byBlock, g.sparse, want)
	missing := want &^ e.sparse.encoded
	e.encodeMissing(&e.sparse, g, key, missing)
	for slot := range setBits(missing) {
		index := g.sparse.index[slot]
		e.writable(byBlock, int(index/blockSize)).copyRecord(int(index%blockSize), &e.sparse, slot)
	}
	return &e.sparse
}

func (e *Encoder) encodeMissing(set *recordSet, g *group, key recordKey, missing uint64) {
	if missing == 0 {
		return
	}
	for rest := missing; rest != 0; {
		if i := bits.TrailingZeros64(rest); key.baseline.age > 0 && g.rows(key.role, i).shape.allowsRuns {
			rest = e.encodeRun(set, g, key, rest)
		} else {
			e.encode(set, g, key, i)
			rest &= rest - 1
		}
	}
	if set.encoded == 0 {
		set.contiguous = missing &^ set.oversize
	}
	set.encoded |= missing
}

// encodeRun encodes the first of some records and those after it that have its shape. It returns the others.
func (e *Encoder) encodeRun(set *recordSet, g *group, key recordKey, members uint64) (rest uint64) {
	run, shape := &e.run, g.rows(key.role, bits.TrailingZeros64(members)).shape
	run.Age, run.Span = int(key.baseline.age), key.baseline.span()
	if g.sparse == nil {
		rest = g.block.tracks[key.role&1].Gather(run, members, shape.pool, e.store.now, e.store.now)
	} else {
		for slot := range setBits(members) {
			e.sparseTracks[slot] = *g.rows(key.role, slot).track
		}
		rest = e.sparseTracks.Gather(run, members, shape.pool, e.store.now, e.store.now)
	}
	if run.Count == 0 {
		panic("snapshot: a client holds a baseline that the history lacks")
	}
	at := int32(e.arena.Len())
	if e.trainer != nil && shape.sent.Load() {
		e.trainer.EncodeRun(&e.arena, key.tables, shape.Format, run)
	} else {
		key.tables.EncodeRun(&e.arena, shape.Format, run)
	}
	for _, end := range run.Ends[:run.Count] {
		i := bits.TrailingZeros64(members) % blockSize
		set.extents[i].from, set.extents[i].to = at, end
		at = end
		members &= members - 1
	}
	return rest
}

// encode encodes the record of slot i alone, or marks it as oversize.
func (e *Encoder) encode(set *recordSet, g *group, key recordKey, i int) {
	w, base, rows := &e.arena, &e.base, g.rows(key.role, i)
	from, row := w.Len(), rows.track.Last()
	base.Age, base.Span = int(key.baseline.age), key.baseline.span()
	switch {
	case base.Age > 0:
		rows.track.At(e.store.now-int64(base.Age), &base.Newer)
		rows.track.At(e.store.now-int64(base.Age+base.Span), &base.Older)
	case blobBits(row) > maxRecordBits:
		set.oversize |= 1 << i
		return
	default:
		e.store.writeSpawnData(w, g.header(key.role, i))
	}
	if e.trainer != nil {
		e.trainer.Encode(w, key.tables, rows.shape.Format, row, *base)
	} else {
		key.tables.Encode(w, rows.shape.Format, row, *base)
	}
	if w.Len()-from > maxRecordBits {
		w.Truncate(from)
		set.oversize |= 1 << i
	}
	set.extents[i].from, set.extents[i].to = int32(from), int32(w.Len())
}

func blobBits(row delta.Row) (n int) {
	for _, blob := range row.Blobs {
		n += 8 * len(blob)
	}
	return n
}

package snapshot

import (
	"github.com/oyako-net/oyako/internal/codec/bitio"
	"github.com/oyako-net/oyako/internal/codec/delta"
)

// Encoder is one goroutine's working memory for serving clients. It encodes each record that they need once a snapshot.
type Encoder struct {
	store   *Store
	number  int            // in Store.encoders
	trainer *delta.Trainer // nil unless it learns
	maxAge  int64          // the oldest baseline that any of its senders has wanted since the last Begin

	// What it has encoded in this snapshot.
	arena      bitio.Writer
	preEncoded bitio.Writer // the arena of its part of the pre-encoding, which all encoders read
	records    recordTables
	shared     sharedSegments
	lastTables struct { // the last result of tablesMessage
		from, to *delta.CodeTables
		message  []byte
	}

	motion []*blockMotion // by block; nil until needed

	run           runWriter
	foundOversize bool // among the results of the last recordsOf

	// Scratch space for one sender at a time.
	want, acked, usable, members, withBlobs, fit, rest, taken slotSet
	prediction                                                memberPrediction
	slots                                                     []uint16
	indices                                                   []uint32
	found                                                     []record
	entityMarks                                               []uint64 // by block; all zero between two senders
}

// NewEncoder returns an encoder. Those of one store may work concurrently, between End and
// the next Begin. At most one may learn: the code tables are trained on the records that it encodes.
func (s *Store) NewEncoder(learns bool) *Encoder {
	e := &Encoder{store: s, number: len(s.encoders)}
	if learns {
		e.trainer = s.trainer
	}
	s.encoders = append(s.encoders, e)
	return e
}

// reset forgets the last snapshot's records.
func (e *Encoder) reset() {
	e.arena.Reset()
	e.preEncoded.Reset()
	e.records.reset()
	e.shared.reset()
}

func (e *Encoder) marks() []uint64 {
	if missing := len(e.store.blocks) - len(e.entityMarks); missing > 0 {
		e.entityMarks = append(e.entityMarks, make([]uint64, missing)...)
	}
	return e.entityMarks
}

// recordsOf returns the members of a segment in the order of their records, and those records.
// Both lists are valid until the next call.
func (e *Encoder) recordsOf(p *page, sec section, key recordKey, members []uint64) (slots []uint16, records []record) {
	e.slots, e.found, e.foundOversize = e.slots[:0], e.found[:0], false
	if key.baseline.age == 0 {
		e.appendRecords(p, sec, key, nil, members)
		return e.slots, e.found
	}
	rest, taken := e.rest[:len(members)], e.taken[:len(members)]
	copy(rest, members)
	for format := p.formats.takeFirst(sec.first, rest, taken); format != nil; format = p.formats.takeFirst(sec.first, rest, taken) {
		e.appendRecords(p, sec, key, format, taken)
	}
	return e.slots, e.found
}

// appendRecords adds some slots and their records to the results. If there is a baseline, all have one format.
func (e *Encoder) appendRecords(p *page, sec section, key recordKey, format *rowFormat, members []uint64) {
	from := len(e.slots)
	e.slots = appendSlots(e.slots, members)
	slots := e.slots[from:]
	if cap(e.indices) == 0 {
		e.indices, e.found = make([]uint32, pageSize), make([]record, 0, pageSize)
	}
	e.found = e.found[:len(e.slots)]
	indices, records := e.indices[:len(slots)], e.found[from:]
	if p.isRoster() {
		bySlot := p.indices[sec.first*blockSize:]
		for i, slot := range slots {
			indices[i] = bySlot[slot]
		}
	} else {
		first := p.index(sec.first * blockSize)
		for i, slot := range slots {
			indices[i] = first + uint32(slot)
		}
	}
	if key.baseline.removal {
		for i, index := range indices {
			records[i] = removalRecord(p, index)
		}
		return
	}

	own := e.records.find(key)
	if own == nil {
		own = e.records.add(key, len(e.store.blocks))
	}
	if p.isRoster() {
		own.demand += len(indices)
	}
	table := e.store.preEncoding.records.find(key)
	if table == nil {
		table = own
	}
	if lookUp(table, indices, records) {
		return
	}
	e.encodeMissing(own, format, indices, records)
	for i, index := range indices {
		if records[i] == 0 {
			records[i] = own.at(index)
		}
		e.foundOversize = e.foundOversize || records[i] == oversize
	}
}

// lookUp sets records from a table, and reports whether all are there and none is oversize.
func lookUp(table *recordTable, indices []uint32, records []record) bool {
	all, blocks := record(recordPresent), table.blocks
	records = records[:len(indices)]
	for i, index := range indices {
		records[i] = blocks[index/blockSize][index%blockSize]
		all &= records[i]
	}
	return all != 0
}

// encodeMissing encodes into a table the entities for which neither it nor records has any.
func (e *Encoder) encodeMissing(table *recordTable, format *rowFormat, indices []uint32, records []record) {
	inRuns := format != nil && format.allowsRuns && !table.baseline.withBlobs
	if inRuns {
		e.beginRuns(&e.arena, ownArena, table.recordKey, format, table)
	}
	number, members := 0, uint64(0) // neighbours are gathered together
	for i, index := range indices {
		if records[i] != 0 || table.at(index) != 0 {
			continue
		}
		if table.blocks[index/blockSize] == &noRecords {
			clear(e.records.addBlock(table, int(index/blockSize))[:])
		}
		if !inRuns {
			table.blocks[index/blockSize][index%blockSize] = e.encodeAlone(table.recordKey, index)
			continue
		}
		if int(index/blockSize) != number {
			e.addToRun(number, members)
			number, members = int(index/blockSize), 0
		}
		members |= 1 << (index % blockSize)
	}
	if inRuns {
		e.addToRun(number, members)
		e.endRun()
	}
}

// encodeAlone encodes a record that cannot go in a run.
func (e *Encoder) encodeAlone(key recordKey, index uint32) record {
	store, w, ref := e.store, &e.arena, key.baseline
	from, row := w.Len(), store.rowAt(key.role, index, store.now)
	base := delta.Baseline{Age: int(ref.age), Span: ref.span(), MaxEditBits: maxRecordBits}
	switch {
	case ref.age > 0:
		newer, older := ref.snapshots(store.now)
		base.Newer, base.Older = store.rowAt(key.role, index, newer), store.rowAt(key.role, index, older)
	case blobBits(row) > maxRecordBits:
		return oversize
	default:
		store.writeSpawnData(w, store.header(key.role, index), key.withIndex)
	}
	if format := store.shape(key.role, index).format.of(ref); e.trainer != nil {
		e.trainer.Encode(w, key.tables, format, row, base)
	} else {
		key.tables.Encode(w, format, row, base)
	}
	if w.Len()-from > maxRecordBits {
		w.Truncate(from)
		return oversize
	}
	w.Reserve(0)
	return recordIn(w, ownArena, from, w.Len())
}

func blobBits(row delta.Row) (n int) {
	for _, blob := range row.Blobs {
		n += 8 * len(blob)
	}
	return n
}

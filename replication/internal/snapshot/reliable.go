package snapshot

import (
	"slices"

	"github.com/oyako-net/oyako/internal/codec/bitio"
	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/internal/bitstats"
	"github.com/oyako-net/oyako/replication/internal/history"
	"github.com/oyako-net/oyako/replication/internal/link"
)

// This file writes and reads the messages on Channel. One is a 0 bit and the changes to the
// code tables, or a 1 bit and an oversize record:
//
//	snapshot, slot
//	chained   1 bit: the record builds on the slot's last oversize record; otherwise the header and initial row follow
//	record

// maxBacklog is the backlog of the channel, in bytes, beyond which no oversize record is added.
const maxBacklog = 256 << 10

// reliableSender sends a client its code tables and oversize records.
type reliableSender struct {
	tables   *delta.CodeTables // the newest that the client is known to have
	version  int               // of tables
	next     *delta.CodeTables // on its way, or nil
	nextMark int64

	oversize                  map[slotID]*oversizeRecord
	inFlight                  []sentOversize
	backlogged, wasBacklogged bool // an oversize record has had to wait in this snapshot, and in the last
	w                         bitio.Writer
}

// oversizeRecord is the last record of an entity that was too large for a datagram. The next builds on it.
type oversizeRecord struct {
	row      delta.Row
	snapshot int64
	mark     int64
	// supersededAt is the last snapshot in which the entity had an ordinary record. The client
	// may drop older oversize records, so their delivery is no ack.
	supersededAt int64
}

// sentOversize is an oversize record whose delivery is awaited, and then counts as the ack of a segment.
type sentOversize struct {
	page           *page
	slot           int
	snapshot, mark int64
	record         *oversizeRecord
}

// update notes what has been delivered, and sends new code tables.
func (rs *reliableSender) update(s *Sender) {
	if rs.wasBacklogged && !rs.backlogged {
		for _, p := range s.pages {
			for w := range p.words {
				p.words[w].hadOversizeTurn = 0
			}
		}
	}
	rs.wasBacklogged, rs.backlogged = rs.backlogged, false
	arrived := 0
	for _, sent := range rs.inFlight {
		if !s.link.Delivered(Channel, sent.mark) {
			break
		}
		arrived++
		if sent.snapshot >= sent.record.supersededAt {
			s.newestAcked = max(s.newestAcked, sent.snapshot)
			s.onAck(sent.page, sent.slot/blockSize, []uint64{1 << (sent.slot % blockSize)}, false, sent.snapshot)
		}
	}
	rs.inFlight = slices.Delete(rs.inFlight, 0, arrived)

	if rs.next != nil && s.link.Delivered(Channel, rs.nextMark) {
		rs.tables, rs.next = rs.next, nil
		rs.version++
	}
	if best := s.store.tables; rs.next == nil && best != rs.tables {
		rs.next = best
		rs.nextMark, _ = s.link.Send(Channel, s.encoder.tablesMessage(rs.tables, best)) // an internal channel is never full
	}
}

// tablesMessage returns the message that takes a client from one version of the code tables to
// another. Most clients need the same one.
func (e *Encoder) tablesMessage(from, to *delta.CodeTables) []byte {
	if t := &e.lastTables; t.message == nil || t.from != from || t.to != to {
		var w bitio.Writer
		w.Bool(false)
		to.WriteChanges(&w, from, func(f *delta.Format) { e.store.shapes.formats[f.ID()].plainest.write(&w) })
		t.from, t.to, t.message = from, to, w.Bytes()
	}
	return e.lastTables.message
}

// sendOversize sends the entity in a slot as an oversize record. It skips that if the channel is backlogged,
// if it is other entities' turn, or if the entity's last one is unsent or still current.
func (rs *reliableSender) sendOversize(s *Sender, p *page, slot int) {
	store, role, index, at := s.store, p.role(slot), p.index(slot), makeSlotID(p.number, slot)
	word, bit := p.word(slot)
	last, chained := rs.oversize[at]
	if rs.wasBacklogged && word.hadOversizeTurn&bit != 0 {
		return
	}
	if s.link.Backlog(Channel) > maxBacklog {
		rs.backlogged = true
		return
	}
	if chained && (!s.link.Sent(Channel, last.mark) || last.snapshot >= last.supersededAt && store.histories[role].Last(int(index)) <= last.snapshot) {
		return
	}
	h, row := store.header(role, index), store.rowAt(role, index, store.now)
	rs.w.Reset()
	rs.w.Bool(true)
	rs.w.Uint(uint64(store.now))
	rs.w.Int(int64(at))
	var base delta.Baseline
	if rs.w.Bool(chained) {
		base = delta.Baseline{Age: 1, Newer: last.row}
	} else {
		store.writeSpawnData(&rs.w, h, p.isRoster())
		last = &oversizeRecord{row: h.Shape.Format.NewRow()}
		if rs.oversize == nil {
			rs.oversize = map[slotID]*oversizeRecord{}
		}
		rs.oversize[at] = last
	}
	delta.DefaultTables.Encode(&rs.w, h.Shape.Format, row, base)
	last.row.Set(row)
	last.snapshot = store.now
	last.mark, _ = s.link.Send(Channel, slices.Clone(rs.w.Bytes())) // an internal channel is never full
	rs.inFlight = append(rs.inFlight, sentOversize{p, slot, store.now, last.mark, last})
	word.noteSent(bit)
	word.oversize |= bit
	word.hadOversizeTurn |= bit
}

// supersede notes that some slots of a word have just been sent in an ordinary segment.
func (rs *reliableSender) supersede(p *page, w int, members uint64, now int64) {
	for i := range history.SetBits(members & p.words[w].oversize) {
		rs.oversize[makeSlotID(p.number, w*blockSize+i)].supersededAt = now
	}
}

// drop forgets the oversize records of slots that restart.
func (rs *reliableSender) drop(p *page, w int, members uint64) {
	for i := range history.SetBits(members & p.words[w].oversize) {
		delete(rs.oversize, makeSlotID(p.number, w*blockSize+i))
	}
	p.words[w].oversize &^= members
}

// ItemOf returns the meter's item for the message on Channel that starts with the byte head.
func ItemOf(head byte) bitstats.Item {
	if head&1 == 0 {
		return bitstats.Tables
	}
	return bitstats.Oversize
}

// ReadReliable reads a message from Channel into Batch, which is then to be committed.
func (rc *Receiver) ReadReliable(message []byte) error {
	r := &rc.r
	r.Reset(message)
	if r.Bool() {
		return rc.readOversize(r)
	}
	rc.begin(0)
	tables, err := rc.tables[rc.version&(1<<versionBits-1)].ReadChanges(r, func() *delta.Format {
		if shape := rc.shapes.read(r); shape != nil {
			return shape.Format
		}
		return nil
	})
	if err != nil {
		return link.ErrMalformed
	}
	rc.version++
	rc.tables[rc.version&(1<<versionBits-1)] = tables
	return nil
}

func (rc *Receiver) readOversize(r *bitio.Reader) error {
	b := rc.begin(int64(r.Uint()))
	at := r.Int()
	if at < -maxRosters*pageSize || at >= MaxEntities {
		return link.ErrMalformed
	}
	rec := Record{slotID: slotID(at)}
	var base delta.Baseline
	chained := r.Bool()
	last := rc.oversize[rec.slotID]
	switch {
	case b.Snapshot < rc.levelStart || chained && last == nil:
		return nil // its entity has gone since
	case chained:
		rec.EntityHeader, rec.Index, base = last.EntityHeader, plan.Index(last.ID), delta.Baseline{Age: 1, Newer: last.row}
	default:
		rc.readSpawnData(r, &rec)
		if r.Failed() {
			return link.ErrMalformed
		}
	}
	rec.Row = b.addRow(rec.Shape.Format)
	delta.DefaultTables.Decode(r, rec.Shape.Format, rec.Row, base)
	if r.Failed() {
		return link.ErrMalformed
	}
	if !chained {
		last = &receivedOversize{EntityHeader: rec.EntityHeader, row: rec.Shape.Format.NewRow()}
		rc.oversize[rec.slotID] = last
	}
	last.row.Set(rec.Row)
	last.snapshot = b.Snapshot
	rec.Slot = rc.historySlot(rec.slotID)
	if b.Snapshot > rc.lastUpdate(rec.Slot) && (!chained || rc.Header(rec.Slot) == rec.EntityHeader) {
		b.Records = append(b.Records, rec)
	}
	return nil
}

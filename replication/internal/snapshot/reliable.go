package snapshot

import (
	"slices"

	"github.com/oyako-net/oyako/internal/codec/bitio"
	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/internal/bitstats"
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
	sentSegment
	record *oversizeRecord
	mark   int64
}

// update notes what has been delivered, and sends new code tables.
func (rs *reliableSender) update(s *Sender) {
	if rs.wasBacklogged && !rs.backlogged {
		for _, g := range s.groups {
			g.hadOversizeTurn = 0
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
			s.onAck(sent.sentSegment)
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
		to.WriteChanges(&w, from, func(f *delta.Format) { e.store.shapes.all[f.ID()].write(&w) })
		t.from, t.to, t.message = from, to, w.Bytes()
	}
	return e.lastTables.message
}

// sendOversize sends the entity in slot i as an oversize record. It skips that if the channel is backlogged,
// if it is other entities' turn, or if the entity's last one is unsent or still current.
func (rs *reliableSender) sendOversize(s *Sender, g *group, i int) {
	now, h, rows := s.store.now, g.header(g.role(i), i), g.rows(g.role(i), i)
	last, chained := rs.oversize[makeSlotID(g.number, i)]
	if rs.wasBacklogged && g.hadOversizeTurn>>i&1 != 0 {
		return
	}
	if s.link.Backlog(Channel) > maxBacklog {
		rs.backlogged = true
		return
	}
	if chained && (!s.link.Sent(Channel, last.mark) || last.snapshot >= last.supersededAt && rows.track.Newest() <= last.snapshot) {
		return
	}
	rs.w.Reset()
	rs.w.Bool(true)
	rs.w.Uint(uint64(now))
	rs.w.Int(int64(makeSlotID(g.number, i)))
	var base delta.Baseline
	if rs.w.Bool(chained) {
		base = delta.Baseline{Age: 1, Newer: last.row}
	} else {
		g.writeIndex(&rs.w, i)
		s.store.writeSpawnData(&rs.w, h)
		last = &oversizeRecord{row: h.Shape.Format.NewRow()}
		if rs.oversize == nil {
			rs.oversize = map[slotID]*oversizeRecord{}
		}
		rs.oversize[makeSlotID(g.number, i)] = last
	}
	delta.DefaultTables.Encode(&rs.w, h.Shape.Format, rows.track.Last(), base)
	last.row.Set(rows.track.Last())
	last.snapshot = now
	last.mark, _ = s.link.Send(Channel, slices.Clone(rs.w.Bytes())) // an internal channel is never full
	rs.inFlight = append(rs.inFlight, sentOversize{sentSegment{group: g, members: 1 << i, snapshot: now}, last, last.mark})
	g.oversize |= 1 << i
	g.mayHave |= 1 << i
	g.hadOversizeTurn |= 1 << i
	g.deferred &^= 1 << i
}

// supersede notes that some entities have just been sent in an ordinary segment.
func (rs *reliableSender) supersede(g *group, members uint64, now int64) {
	for i := range setBits(members & g.oversize) {
		rs.oversize[makeSlotID(g.number, i)].supersededAt = now
	}
}

// drop forgets the oversize records of entities that restart.
func (rs *reliableSender) drop(g *group, members uint64) {
	for i := range setBits(members & g.oversize) {
		delete(rs.oversize, makeSlotID(g.number, i))
	}
	g.oversize &^= members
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
	if at < -maxSparseGroups*blockSize || at >= MaxEntities {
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
	rec.Lane, rec.Blob = appendRow(&b.Rows, rec.Shape.Format)
	delta.DefaultTables.Decode(r, rec.Shape.Format, b.Row(&rec), base)
	if r.Failed() {
		return link.ErrMalformed
	}
	if !chained {
		last = &receivedOversize{EntityHeader: rec.EntityHeader, row: rec.Shape.Format.NewRow()}
		rc.oversize[rec.slotID] = last
	}
	last.row.Set(b.Row(&rec))
	last.snapshot = b.Snapshot
	if b.Snapshot > rc.lastUpdate(rec.slotID) && (!chained || rc.state(rec.slotID).EntityHeader == rec.EntityHeader) {
		b.Records = append(b.Records, rec)
	}
	return nil
}

package snapshot

import (
	"slices"

	"github.com/oyako-net/oyako/internal/codec/bitio"
	"github.com/oyako-net/oyako/internal/codec/delta"
)

// A message on Channel is one bit, then either the changes to the code tables, or a parcel:
//
//	snapshot, seat
//	chained   1 bit: the record builds on the seat's last parcel; otherwise an introduction follows
//	record

// maxBacklog is the bytes on the channel beyond which no parcel is added.
const maxBacklog = 256 << 10

// reliableSender sends a client what must arrive and cannot ride in a snapshot's datagrams.
type reliableSender struct {
	tables   *delta.CodeTables // the newest that the client is known to have
	version  int               // how many it has had
	next     *delta.CodeTables // on its way, or nil
	nextMark int64

	oversize                  map[slot]*oversizeRecord
	flying                    []shipment
	backlogged, wasBacklogged bool // a parcel has had to wait in this snapshot, and in the last
	w                         bitio.Writer
}

// oversizeRecord is the last record of an entity that was too large for a datagram. The next builds on it.
type oversizeRecord struct {
	row      delta.Row
	snapshot int64
	mark     int64
	// An ordinary record has overtaken the parcels before since. The client may drop them, so their arrival proves nothing.
	since int64
}

type shipment struct {
	segment
	parcel *oversizeRecord
	mark   int64
}

func (c *reliableSender) reset() { c.oversize, c.flying = nil, nil }

// update notes what has arrived, and sends new code tables.
func (c *reliableSender) update(s *Sender) {
	if c.wasBacklogged && !c.backlogged {
		for _, v := range s.groups {
			v.served = 0
		}
	}
	c.wasBacklogged, c.backlogged = c.backlogged, false
	arrived := 0
	for _, f := range c.flying {
		if !s.link.Delivered(Channel, f.mark) {
			break
		}
		if arrived++; f.snapshot >= f.parcel.since {
			s.confirm(f.segment)
		}
	}
	c.flying = slices.Delete(c.flying, 0, arrived)

	if c.next != nil && s.link.Delivered(Channel, c.nextMark) {
		c.tables, c.next = c.next, nil
		c.version++
	}
	if best := s.store.tables; c.next == nil && best != c.tables {
		c.next, c.nextMark = best, post(s, s.coder.changes(c.tables, best))
	}
}

func post(s *Sender, message []byte) (mark int64) {
	mark, _ = s.link.Send(Channel, message) // a paced channel is never full
	return mark
}

// changes returns the message that takes a client from one book to another. Most clients need the same one.
func (k *Encoder) changes(from, to *delta.CodeTables) []byte {
	if t := &k.tables; t.message == nil || t.from != from || t.to != to {
		var w bitio.Writer
		w.Bool(false)
		to.WriteChanges(&w, from, func(f *delta.Format) { k.store.shapes.all[f.ID()].write(&w) })
		t.from, t.to, t.message = from, to, w.Bytes()
	}
	return k.tables.message
}

// ship sends entity i as a parcel, unless one that is under way will do for now.
func (c *reliableSender) ship(s *Sender, v *group, i int) {
	now, h, f := s.store.now, v.header(v.role(i), i), v.face(v.role(i), i)
	p, chained := c.oversize[slotOf(v.number, i)]
	if c.wasBacklogged && v.served>>i&1 != 0 {
		return
	}
	if s.link.Backlog(Channel) > maxBacklog {
		c.backlogged = true
		return
	}
	if chained && (!s.link.Sent(Channel, p.mark) || p.snapshot >= p.since && f.track.Newest() <= p.snapshot) {
		return
	}
	c.w.Reset()
	c.w.Bool(true)
	c.w.Uint(uint64(now))
	c.w.Int(int64(slotOf(v.number, i)))
	var base delta.Baseline
	if c.w.Bool(chained) {
		base = delta.Baseline{Age: 1, Newer: p.row}
	} else {
		v.writeIndex(&c.w, i)
		s.store.introduce(&c.w, h)
		p = &oversizeRecord{row: h.Shape.Format.NewRow()}
		if c.oversize == nil {
			c.oversize = map[slot]*oversizeRecord{}
		}
		c.oversize[slotOf(v.number, i)] = p
	}
	delta.DefaultTables.Encode(&c.w, h.Shape.Format, f.track.Last(), base)
	p.row.Set(f.track.Last())
	p.snapshot, p.mark = now, post(s, slices.Clone(c.w.Bytes()))
	c.flying = append(c.flying, shipment{segment{group: v, members: 1 << i, snapshot: now}, p, p.mark})
	v.parked, v.known, v.served = v.parked|1<<i, v.known|1<<i, v.served|1<<i
	v.calm(1 << i)
}

// overtake notes that some entities have just gone in an ordinary segment.
func (c *reliableSender) overtake(v *group, members uint64, now int64) {
	for i := range ones(members & v.parked) {
		c.oversize[slotOf(v.number, i)].since = now
	}
}

// drop forgets the parcels of entities that start afresh.
func (c *reliableSender) drop(v *group, members uint64) {
	for i := range ones(members & v.parked) {
		delete(c.oversize, slotOf(v.number, i))
	}
	v.parked &^= members
}

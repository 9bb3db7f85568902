package snapshot

import (
	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/internal/bitstats"
	"github.com/oyako-net/oyako/replication/internal/history"
)

// This file runs the decoder over a datagram for the inspector, on either side, without changing any state.

// Measure tells a meter what the state in the datagram that is being sent was spent on.
// The senders of a store must not call it concurrently.
func (s *Sender) Measure(m *bitstats.Meter) {
	d := &s.store.measuring
	d.shapes, d.meter = s.store.shapes, m
	d.readStateHeader(&m.Reader, s.store.now, 0)
	d.measure(s.reliable.tables, s)
}

// Measure tells a meter what the state in a datagram that has yet to be read was spent on.
func (rc *Receiver) Measure(m *bitstats.Meter) {
	d := &rc.measuring
	d.shapes, d.meter = rc.shapes, m
	version := d.readStateHeader(&m.Reader, rc.Newest, rc.version)
	d.measure(rc.tables[version&(1<<versionBits-1)], rc)
}

func (d *decoder) measure(tables *delta.CodeTables, held heldRows) {
	r := &d.meter.Reader
	err := d.readSegments(r, held, func(seg segment) error { return d.readOneByOne(r, tables, held, seg) })
	if err != nil {
		r.Fail()
	}
}

// page returns a page that the sender has.
func (s *Sender) page(number int) *page {
	at, _ := searchPages(s.pages, number)
	return s.pages[at]
}

func (s *Sender) formatsOf(seg segment, _ int64) (formatSets, error) {
	return s.page(seg.page).formats, nil
}

func (s *Sender) setMoving(sec section, ref baselineRef, snapshot int64, moving []uint64) error {
	p := s.page(sec.page)
	moving = moving[:min(len(moving), len(p.words)-sec.first)]
	p.usable(moving, sec.first, ref, snapshot)
	for w := range moving {
		if moving[w] != 0 {
			moving[w] &= s.encoder.moving(sec.page*pageWords+sec.first+w, snapshot-int64(ref.age))
		}
	}
	return nil
}

func (s *Sender) baselineOf(at slotID, _ baselineRef, _ int64) (EntityHeader, *history.History, int, error) {
	p := s.page(at.page())
	role, index := p.role(at.slot()), p.index(at.slot())
	return s.store.header(role, index), s.store.histories[role], int(index), nil
}

// columns returns the meter's item for each lane and blob in the shape's row, or in its initial row.
func (s *Shape) columns(meter *bitstats.Meter, initial bool) []bitstats.Item {
	f := s.Format
	if initial {
		f = s.InitialFormat
	}
	return meter.Columns(f, f, bitstats.Stamps, func(place bitstats.Place) {
		for _, m := range s.Members {
			if m.Usage != plan.OwnerInput && (m.Usage == plan.InitialOnly) == initial {
				for ticks := range 1 + m.Upcoming() {
					place(m.Name, m.Schema, m.Lane+ticks*len(m.Schema.Lanes()), m.Blob+ticks*len(m.Schema.BlobLimits()))
				}
			}
		}
	})
}

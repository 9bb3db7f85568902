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
	d.measure(s.reliable.tables, func(at slotID) (EntityHeader, *history.Track) {
		i, _ := searchGroups(s.groups, at.group())
		g := s.groups[i]
		role := g.role(at.slot())
		return g.header(role, at.slot()), g.rows(role, at.slot()).track
	})
}

// Measure tells a meter what the state in a datagram that has yet to be read was spent on.
func (rc *Receiver) Measure(m *bitstats.Meter) {
	d := &rc.measuring
	d.shapes, d.meter = rc.shapes, m
	version := d.readStateHeader(&m.Reader, rc.Newest, rc.version)
	d.measure(rc.tables[version&(1<<versionBits-1)], func(at slotID) (EntityHeader, *history.Track) {
		if state := rc.state(at); d.Batch.Snapshot >= state.since {
			return state.EntityHeader, rc.track(at)
		}
		return EntityHeader{}, nil
	})
}

// measure reads the segments record by record. Held returns what the client has in a slot.
func (d *decoder) measure(tables *delta.CodeTables, held func(at slotID) (EntityHeader, *history.Track)) {
	r := &d.meter.Reader
	err := d.readSegments(r, func(group int, ref baselineRef, members uint64) error {
		for slot := range setBits(members) {
			at := makeSlotID(group, slot)
			header, track := held(at)
			if err := d.readRecord(r, tables, at, ref, &header, track); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		r.Fail()
	}
}

// columns returns the meter's item for each lane and blob in one of the shape's two formats.
func (s *Shape) columns(meter *bitstats.Meter, f *delta.Format) []bitstats.Item {
	return meter.Columns(f, f, bitstats.Stamps, func(place bitstats.Place) {
		for _, m := range s.Members {
			if m.Usage != plan.OwnerInput && (m.Usage == plan.InitialOnly) == (f == s.InitialFormat) {
				place(m.Name, m.Schema, m.Lane, m.Blob)
			}
		}
	})
}

package snapshot

import (
	"github.com/oyako-net/oyako/internal/codec/bitio"
	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/internal/bitstats"
	"github.com/oyako-net/oyako/replication/internal/history"
)

// Audit charges the state of the datagram that is being sent. The senders of a store must take turns at it.
func (s *Sender) Audit(b *bitstats.Meter) {
	b.Skip(snapshotBits + versionBits)
	audit(b, s.store.shapes, s.reliable.tables, s.store.now, func(at slot) (*Shape, *history.Track) {
		found, _ := s.search(at.group())
		v := s.groups[found]
		f := v.face(v.role(at.place()), at.place())
		return f.shape, f.track
	})
}

// Audit charges the state of a datagram that has yet to be read.
func (rc *Receiver) Audit(b *bitstats.Meter) {
	snapshot := bitio.Unwrap(b.Read(snapshotBits), snapshotBits, rc.Newest)
	audit(b, rc.shapes, rc.tables[b.Read(versionBits)], snapshot, func(at slot) (*Shape, *history.Track) {
		if s := rc.slot(at); snapshot >= s.start {
			return s.Shape, rc.track(at)
		}
		return nil, nil
	})
}

func audit(b *bitstats.Meter, shapes *Shapes, tables *delta.CodeTables, snapshot int64, past func(at slot) (*Shape, *history.Track)) {
	b.Uint()
	b.Charge(bitstats.Headers)
	for c := (cursor{}); b.Bool() && !b.Failed(); {
		view, basis, members := c.read(&b.Reader)
		if basis.removal {
			for i := range ones(members) {
				readIndex(&b.Reader, slotOf(view, i))
			}
			b.Charge(bitstats.Despawns)
			continue
		}
		b.Charge(bitstats.Segments)
		base := delta.Baseline{Age: int(basis.age), Span: basis.span()}
		for i := range ones(members) {
			var shape *Shape
			var track *history.Track
			at, newer := slotOf(view, i), snapshot-int64(base.Age)
			if base.Age == 0 {
				shape = auditIntroduction(b, shapes, readIndex(&b.Reader, at))
			} else if shape, track = past(at); shape == nil || !track.At(newer, &base.Newer) || !track.At(newer-int64(base.Span), &base.Older) {
				b.Fail()
			}
			if b.Failed() {
				return
			}
			b.Record(tables, shape.Format, base, shape.columns(b, shape.Format))
		}
	}
	b.Bool()
}

func auditIntroduction(b *bitstats.Meter, shapes *Shapes, index uint32) *Shape {
	shape := readHeader(&b.Reader, index, shapes).Shape
	if b.Charge(bitstats.Spawns); !b.Failed() && shape.InitialFormat != nil {
		b.Record(delta.DefaultTables, shape.InitialFormat, delta.Baseline{}, shape.columns(b, shape.InitialFormat))
	}
	return shape
}

// columns says whose each column of one of the shape's two formats is.
func (s *Shape) columns(b *bitstats.Meter, f *delta.Format) []bitstats.Item {
	return b.Columns(f, f, bitstats.Stamps, func(place bitstats.Place) {
		for _, m := range s.Members {
			if m.Usage != plan.OwnerInput && (m.Usage == plan.InitialOnly) == (f == s.InitialFormat) {
				place(m.Name, m.Schema, m.Lane, m.Blob)
			}
		}
	})
}

// ItemOf says what the message on Channel that starts with a byte is.
func ItemOf(head byte) bitstats.Item {
	if head&1 == 0 {
		return bitstats.Tables
	}
	return bitstats.Oversize
}

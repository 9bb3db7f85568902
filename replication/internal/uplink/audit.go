package uplink

import (
	"slices"

	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/internal/bitstats"
)

// Audit charges the state of the datagram that is being sent.
func (w *Writer) Audit(b *bitstats.Bill) {
	audit(b, func(n name, epoch uint32) (*plan.Part, *delta.Format) {
		for _, f := range w.feeds {
			if f.name == n && f.control != nil && f.epoch&(1<<epochBits-1) == epoch {
				return f.control.Part, f.format
			}
		}
		return nil, nil
	})
}

// Audit charges the state of a datagram that has yet to be read.
func (in *Inbox) Audit(b *bitstats.Bill) {
	audit(b, func(n name, epoch uint32) (*plan.Part, *delta.Format) {
		if s := in.byName[n]; s != nil && s.Epoch&(1<<epochBits-1) == epoch {
			return s.Part, s.format
		}
		return nil, nil
	})
}

func audit(b *bitstats.Bill, stream func(n name, epoch uint32) (*plan.Part, *delta.Format)) {
	b.Skip(tickBits)
	for b.Charge(bitstats.Headers); b.Bool() && !b.Failed(); {
		part, format := stream(readName(&b.Reader))
		length := b.Below(b.Left() + 1)
		if part == nil {
			b.Skip(uint(length))
			b.Charge(bitstats.Discarded)
			continue
		}
		rows, base := b.Below(maxRows)+1, delta.Baseline{Age: b.Below(maxAge + 1)}
		b.Charge(bitstats.Segments)
		columns := b.Columns(part, format, bitstats.Lag, func(place bitstats.Place) { place(part.Name, part.Written, 0, 0) })
		for range rows {
			b.Record(delta.FirstBook, format, base, columns)
			base.Age = 1 // the first book's codes are the same for every baseline
		}
	}
}

// Misses reports whether the tick that is about to run will have other inputs
// than the client gave it: one has not come, or a late one's presses are made up for.
func (in *Inbox) Misses(tick int64) bool {
	return slices.ContainsFunc(in.streams, func(s *Stream) bool {
		if !s.isInput() || s.ended {
			return false
		}
		_, arrived := s.rows.Get(tick)
		return !arrived || slices.ContainsFunc(s.Part.Whole.Fields(), func(f schema.Field) bool {
			return (f.Pressed || f.Summed) && !f.Value(s.events).IsZero()
		})
	})
}

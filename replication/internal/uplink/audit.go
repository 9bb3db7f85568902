package uplink

import (
	"slices"

	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/internal/bitstats"
)

// Audit charges the state of the datagram that is being sent.
func (w *Sender) Audit(b *bitstats.Meter) {
	audit(b, func(n streamID, epoch uint32) (*plan.ComponentSpec, *delta.Format) {
		for _, f := range w.streams {
			if f.streamID == n && f.owned != nil && f.epoch&(1<<epochBits-1) == epoch {
				return f.owned.Spec, f.format
			}
		}
		return nil, nil
	})
}

// Audit charges the state of a datagram that has yet to be read.
func (in *Receiver) Audit(b *bitstats.Meter) {
	audit(b, func(n streamID, epoch uint32) (*plan.ComponentSpec, *delta.Format) {
		if s := in.byID[n]; s != nil && s.Epoch&(1<<epochBits-1) == epoch {
			return s.Spec, s.format
		}
		return nil, nil
	})
}

func audit(b *bitstats.Meter, stream func(n streamID, epoch uint32) (*plan.ComponentSpec, *delta.Format)) {
	b.Skip(tickBits)
	for b.Charge(bitstats.Headers); b.Bool() && !b.Failed(); {
		spec, format := stream(readName(&b.Reader))
		length := b.Below(b.Left() + 1)
		if spec == nil {
			b.Skip(uint(length))
			b.Charge(bitstats.Discarded)
			continue
		}
		rows, base := b.Below(maxRows)+1, delta.Baseline{Age: b.Below(maxAge + 1)}
		b.Charge(bitstats.Segments)
		columns := b.Columns(spec, format, bitstats.Lag, func(place bitstats.Place) { place(spec.Name, spec.FromOwner, 0, 0) })
		for range rows {
			b.Record(delta.DefaultTables, format, base, columns)
			base.Age = 1 // the first book's codes are the same for every baseline
		}
	}
}

// InputDiffers reports whether the tick that is about to run will have other inputs
// than the client gave it: one has not come, or a late one's presses are made up for.
func (in *Receiver) InputDiffers(tick int64) bool {
	return slices.ContainsFunc(in.streams, func(s *InStream) bool {
		if !s.isInput() || s.ended {
			return false
		}
		_, arrived := s.rows.Get(tick)
		return !arrived || slices.ContainsFunc(s.Spec.Lossless.Fields(), func(f schema.Field) bool {
			return (f.Pressed || f.Summed) && !f.Value(s.events).IsZero()
		})
	})
}

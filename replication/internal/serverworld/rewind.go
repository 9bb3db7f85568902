package serverworld

import (
	"slices"

	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/internal/systems/interp"
	"github.com/oyako-net/oyako/replication/internal/snapshot"
)

// This file keeps the past that lag compensation looks at.

// rewindSample says when an entity was last added to its rewind history, and in which shape.
type rewindSample struct {
	tick  int64
	shape *snapshot.Shape
}

// saveForRewind adds to an entity's rewind history what an observer shows: for a simulated component, the dead-reckoned value.
func (w *World) saveForRewind(e *entityState, shape *snapshot.Shape, row delta.Row) {
	if e.rewind == nil {
		e.rewind = w.sampler.NewRewindHistory()
	} else if e.rewound.tick < w.lastTick {
		// It has been dormant. Clients show its change within the last interval, and not as spread over its rest.
		if last, ok := w.Store.Last(plan.Index(e.id), e.rewound.shape); ok {
			e.rewind.Add(interp.Sample{Layout: &e.rewound.shape.Layout, Row: last, Tick: float64(w.lastTick)})
		}
	}
	e.rewound = rewindSample{w.inst.Pass.Tick, shape}
	if e.own == nil && e.meta.Owner != 0 && slices.ContainsFunc(e.meta.Kind.Specs, interp.HasOwnHistory) {
		e.own = interp.NewOwnHistory(int64(w.inst.Ticks(plan.MaxRewind)) + 2)
		w.withOwn = append(w.withOwn, e)
	}
	if shape.DeadReckoned {
		shown := resize(&w.scratchRow, &shape.Row)
		shown.Set(row)
		for i := range shape.Members {
			if m := &shape.Members[i]; m.Simulate != nil {
				w.reckoner(e, m.ComponentSpec).Capture(m, shown)
			}
		}
		row = shown
	}
	e.rewind.Add(interp.Sample{Layout: &shape.Layout, Row: row, Tick: float64(w.inst.Pass.Tick), Teleported: e.teleported})
}

// RecordOwn keeps what their owners are shown of predicted, lag-compensated entities. Call it at the end of each tick.
func (w *World) RecordOwn() {
	w.withOwn = slices.DeleteFunc(w.withOwn, func(e *entityState) bool { return e.own == nil || !w.inst.World.Valid(e.entity) })
	for _, e := range w.withOwn {
		e.own.Record(e.entry, e.meta.Kind, w.inst.Pass.Tick)
	}
}

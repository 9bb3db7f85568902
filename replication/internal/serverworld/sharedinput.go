package serverworld

import (
	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// captureUpcoming adds to an observer's row the values that a shared input is to have in the next ticks. Where
// its owner has yet to send one, or it has no owner, the held fields repeat, as they would in that tick.
func (w *World) captureUpcoming(e *entityState, m *plan.Member, row delta.Row) {
	value, owner := w.inputScratch.Of(m.Component), w.clients[e.meta.Owner]
	m.Copy(value, m.ValueIn(e.entry))
	for ticks := 1; ticks <= m.Upcoming(); ticks++ {
		m.ClearEvents(value)
		if owner != nil {
			w.ReadingFrom = owner.Sender
			owner.Uplink.ReadAhead(plan.Index(e.id), m.ComponentSpec, w.inst.Pass.Tick+int64(ticks), value)
			w.ReadingFrom = nil
		}
		m.Schema.Capture(&w.Env, value, m.UpcomingIn(row, ticks))
	}
}

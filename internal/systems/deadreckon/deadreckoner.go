package deadreckon

import (
	"slices"
	"time"

	"github.com/oyako-net/oyako/internal/codec/bitio"
	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/internal/systems/predict"
)

// maxAnchorAge is the age at which the anchor of a moving value is replaced. It bounds both how far machines
// that round differently drift apart, and how many steps a client takes when it first sees the entity.
const maxAnchorAge = 3 * time.Second

// DeadReckoner holds the value that clients compute for one component of one entity. The server calls
// WriteAnchor, and a client RunForward. The methods take the entity's whole row, and the component's member in it.
type DeadReckoner struct {
	inst *plan.Instance
	env  *schema.Env
	spec *plan.ComponentSpec

	hasAnchor  bool
	anchorRow  delta.Row
	anchorTick int64
	value      *schema.Value // the anchor, run forward to valueTick
	valueTick  int64

	// Only the server has these.
	anchor    *schema.Value // anchorRow, as a value
	actualRow delta.Row     // scratch: the server's own value
}

// New returns a dead reckoner that has no anchor yet.
func New(inst *plan.Instance, env *schema.Env, spec *plan.ComponentSpec) *DeadReckoner {
	return &DeadReckoner{inst: inst, env: env, spec: spec, value: spec.NewValue()}
}

// Spec returns the component that it runs.
func (d *DeadReckoner) Spec() *plan.ComponentSpec { return d.spec }

// Capture writes into a row the value at the last tick that it was run to.
func (d *DeadReckoner) Capture(m *plan.Member, row delta.Row) {
	m.Schema.Capture(d.env, d.value, m.RowIn(row))
}

// advance steps the value to a tick. The steps are bounded, since an anchor at rest may be of any age.
func (d *DeadReckoner) advance(tick int64) {
	steps := d.inst.Pace.NumberOf(tick) - d.inst.Pace.NumberOf(d.valueTick) // none while the game is paused
	for n := min(steps, int64(2*d.inst.Ticks(maxAnchorAge))); n > 0; n-- {
		d.spec.Simulate(d.inst, d.value, d.inst.TickSeconds())
	}
	d.valueTick = max(d.valueTick, tick)
}

// WriteAnchor writes the anchor and its tick into a row. First it makes the server's actual
// value the new anchor, if what clients compute is out of tolerance or the anchor is too old.
func (d *DeadReckoner) WriteAnchor(m *plan.Member, row delta.Row, actual *schema.Value, tick int64) {
	d.updateAnchor(actual, tick)
	row.Lanes[m.StampLane] = uint32(d.anchorTick)
	m.Schema.Capture(d.env, d.anchor, m.RowIn(row))
}

func (d *DeadReckoner) updateAnchor(actual *schema.Value, tick int64) {
	lossless := d.spec.Lossless
	if !d.hasAnchor {
		d.anchor, d.valueTick = d.spec.NewValue(), tick
		d.actualRow, d.anchorRow = lossless.NewRow(), lossless.NewRow()
	} else if tick == d.valueTick {
		return
	}
	d.advance(tick)
	lossless.Capture(d.env, actual, d.actualRow)
	if d.hasAnchor && predict.WithinTolerance(d.spec, lossless, d.value, actual) {
		if float64(tick-d.anchorTick) < d.inst.Ticks(maxAnchorAge) || d.restsOnAnchor() {
			return
		}
	}
	lossless.Apply(d.env, d.anchor, d.actualRow)
	lossless.Apply(d.env, d.value, d.actualRow)
	d.anchorRow.Set(d.actualRow)
	d.anchorTick, d.valueTick, d.hasAnchor = tick, tick, true
}

// restsOnAnchor reports whether the server's value is the anchor, and a step leaves it there. Such an anchor never gets too old.
func (d *DeadReckoner) restsOnAnchor() bool {
	if !d.actualRow.Equal(d.anchorRow) {
		return false
	}
	d.spec.Lossless.Apply(d.env, d.value, d.anchorRow)
	d.spec.Simulate(d.inst, d.value, d.inst.TickSeconds())
	d.spec.Lossless.Capture(d.env, d.value, d.actualRow)
	rests := d.actualRow.Equal(d.anchorRow)
	d.actualRow.Set(d.anchorRow) // as it was before the step
	return rests
}

// RunForward replaces the anchor in a received row with the value at a tick.
func (d *DeadReckoner) RunForward(m *plan.Member, row delta.Row, tick int64) {
	anchor, anchorTick := m.RowIn(row), bitio.Unwrap(uint64(row.Lanes[m.StampLane]), 32, tick)
	if !d.hasAnchor || anchorTick != d.anchorTick || tick < d.valueTick || !anchor.Equal(d.anchorRow) {
		m.Schema.Apply(d.env, d.value, anchor)
		d.anchorRow = delta.Row{Lanes: append(d.anchorRow.Lanes[:0], anchor.Lanes...), Blobs: slices.Clone(anchor.Blobs)}
		d.anchorTick, d.valueTick, d.hasAnchor = anchorTick, anchorTick, true
	}
	d.advance(tick)
	d.Capture(m, row)
}

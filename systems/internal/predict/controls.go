package predict

import (
	"math"
	"slices"
	"unsafe"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/drive"
	"github.com/oyako-net/oyako/internal/plan"
	"github.com/oyako-net/oyako/internal/ring"
	"github.com/oyako-net/oyako/internal/schema"
)

// control is the recording of a [drive.Control].
type control struct {
	drive.Control
	first int64 // the oldest tick in Rows

	entry *donburi.Entry
	meta  *plan.Meta
	kept  unsafe.Pointer // the game's value, while the world holds a row's

	// Inputs only.
	latched unsafe.Pointer // presses and sums that await a tick
	sealed  unsafe.Pointer // the game's value when this tick's row was taken
	snapped unsafe.Pointer
	press   press
}

func (c *control) isInput() bool { return c.Part.Authority == plan.Input }

// controls is all that a client's player writes.
type controls struct {
	site *plan.Site
	env  *schema.Env
	all  []*control
	tick int64 // the live tick under way
}

func (cs *controls) Control(e *donburi.Entry, m *plan.Meta, part *plan.Part) *drive.Control {
	c := &control{first: math.MaxInt64, entry: e, meta: m, kept: part.Type.New()}
	c.Part, c.Rows, c.Last = part, ring.New(part.Written, cs.site.Reach()+2), drive.Never
	if c.isInput() {
		c.latched, c.sealed, c.snapped = part.Type.New(), part.Type.New(), part.Type.New()
		c.press.value = part.Type.New()
		part.ClearEvents(c.latched)
	}
	cs.all = append(slices.DeleteFunc(cs.all, func(c *control) bool { return c.Dropped }), c)
	return &c.Control
}

func (cs *controls) each(do func(c *control, value unsafe.Pointer)) {
	for _, c := range cs.all {
		if !c.Dropped && c.entry.HasComponent(c.Part.Type) {
			do(c, c.entry.Component(c.Part.Type))
		}
	}
}

// latch takes the presses and sums that a frame has written, before the next
// frame can overwrite them. Seen is the tick that the frame's player had on screen.
func (cs *controls) latch(seen float64) {
	cs.each(func(c *control, value unsafe.Pointer) {
		if c.isInput() {
			if cs.site.Rewinds {
				c.press.notice(c.Part, value, seen)
			}
			c.Part.MoveEvents(c.latched, value)
		}
	})
}

func (cs *controls) begin(tick int64, lag float64) {
	cs.tick = tick
	cs.each(func(c *control, value unsafe.Pointer) {
		if c.isInput() {
			c.Part.MoveEvents(value, c.latched)
			if c.meta.Lag = lag; c.press.pending && lag > 0 {
				c.meta.Lag = min(float64(tick)-c.press.seen, cs.site.Ticks(plan.MaxRewind))
			}
		}
	})
}

func (cs *controls) EnterShared() {
	cs.each(func(c *control, value unsafe.Pointer) {
		if !c.isInput() || cs.site.Step.Mode != plan.Live {
			return
		}
		if c.Last != cs.tick {
			cs.seal(c, value)
		}
		c.Part.Copy(c.kept, value)
		cs.apply(c, value, cs.tick)
	})
}

func (cs *controls) LeaveShared() {
	if cs.site.Step.Mode == plan.Replay {
		cs.rewind(cs.site.Step.Tick)
		return
	}
	cs.each(func(c *control, value unsafe.Pointer) {
		if c.isInput() {
			c.Part.Copy(value, c.kept)
		}
	})
}

// seal takes this tick's row.
func (cs *controls) seal(c *control, value unsafe.Pointer) {
	row := c.Rows.Put(cs.tick)
	if *ring.Mark(row) = c.Warps; c.isInput() {
		*ring.Mark(row) = uint32(math.Round(max(c.meta.Lag, 0) * drive.LagSteps))
		c.Part.Copy(c.sealed, value)
		c.press.spend(c.Part, c.sealed)
		value = c.sealed
	}
	c.Part.Written.Capture(cs.env, value, row)
	if last, ok := c.Rows.Get(c.Last); !ok || c.isInput() || !last.Equal(row) {
		c.ChangedAt = cs.tick
	}
	c.first, c.Last = min(c.first, cs.tick), cs.tick
}

func (cs *controls) end() {
	cs.each(func(c *control, value unsafe.Pointer) {
		if c.Last != cs.tick {
			cs.seal(c, value)
		}
		if c.isInput() {
			cs.spend(c, value)
		}
	})
}

// spend clears the presses and sums that the tick has used. What rounding took off a sum waits for the next.
func (cs *controls) spend(c *control, value unsafe.Pointer) {
	form, carried := c.Part.Written, false
	for i := range form.Fields() {
		f := &form.Fields()[i]
		if !f.Pressed && !f.Summed || f.Value(c.sealed).IsZero() {
			continue
		}
		if agree(f, 0, value, c.sealed) {
			f.Value(value).SetZero()
		}
		if f.Summed && f.Class == schema.Float {
			if !carried {
				row, _ := c.Rows.Get(cs.tick)
				form.Apply(cs.env, c.snapped, row)
				carried = true
			}
			if rest := f.Float(c.sealed, 0) - f.Float(c.snapped, 0); math.Abs(rest) <= f.Step {
				f.SetFloat(c.latched, 0, rest)
			}
		}
	}
}

// apply writes a tick's row into the world. A tick that was skipped repeats the held fields of the last.
func (cs *controls) apply(c *control, value unsafe.Pointer, tick int64) {
	row, exact := c.Rows.Get(tick)
	if !exact {
		if row, exact = c.Rows.Get(min(c.Last, max(c.first, tick))); exact {
			c.Part.Written.Apply(cs.env, value, row)
		}
		if c.Part.ClearEvents(value); c.isInput() && tick < c.first {
			c.Part.Reset(value)
		}
		return
	}
	if c.Part.Written.Apply(cs.env, value, row); c.isInput() {
		c.meta.Lag = float64(*ring.Mark(row)) / drive.LagSteps
	}
}

// keep, rewind and resume surround a replay.

func (cs *controls) keep() {
	cs.each(func(c *control, value unsafe.Pointer) { c.Part.Copy(c.kept, value) })
}

func (cs *controls) rewind(tick int64) {
	cs.each(func(c *control, value unsafe.Pointer) {
		cs.apply(c, value, tick)
		c.applied()
	})
}

func (cs *controls) resume() {
	cs.each(func(c *control, value unsafe.Pointer) {
		c.Part.Copy(value, c.kept)
		c.applied()
	})
}

func (c *control) applied() {
	if c.Part.Applied != nil {
		c.Part.Applied(c.entry)
	}
}

package predict

import (
	"math"
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// LagSteps is how many steps an input's mark divides a tick into.
const LagSteps = 32

// Control is an input or ClientAuthoritative component that this client writes.
type Control struct {
	Part *plan.Part
	// Rows holds what each tick used. An input's mark is how far behind its player
	// was looking, in LagSteps; any other's counts teleports.
	Rows *schema.Ring
	// Last is the newest tick in Rows, and ChangedAt the last whose row was new.
	Last, ChangedAt int64
	// Warps counts the entity's teleports.
	Warps uint32
	// Dropped, once set, stops the recording.
	Dropped bool

	first int64 // the oldest tick in Rows

	entry *donburi.Entry
	meta  *plan.Meta
	kept  *schema.Value // the game's value, while the world holds a row's

	// Inputs only.
	latched *schema.Value // presses and sums that await a tick
	sealed  *schema.Value // the game's value when this tick's row was taken
	snapped *schema.Value
	press   press
}

func (c *Control) isInput() bool { return c.Part.Authority == plan.Input }

// controls is all that a client's player writes.
type controls struct {
	site *plan.Site
	env  *schema.Env
	all  []*Control
	tick int64 // the live tick under way
}

// Control starts recording a component.
func (cs *controls) Control(e *donburi.Entry, m *plan.Meta, part *plan.Part) *Control {
	c := &Control{first: math.MaxInt64, entry: e, meta: m, kept: part.NewValue()}
	c.Part, c.Rows, c.Last = part, part.Written.NewRing(cs.site.Reach()+2), Never
	if c.isInput() {
		c.latched, c.sealed, c.snapped = part.NewValue(), part.NewValue(), part.NewValue()
		c.press.value = part.NewValue()
		part.ClearEvents(c.latched)
	}
	cs.all = append(slices.DeleteFunc(cs.all, func(c *Control) bool { return c.Dropped }), c)
	return c
}

func (cs *controls) each(do func(c *Control, value *schema.Value)) {
	for _, c := range cs.all {
		if !c.Dropped && c.entry.HasComponent(c.Part.Type) {
			do(c, c.Part.ValueIn(c.entry))
		}
	}
}

// latch takes the presses and sums that a frame has written, before the next
// frame can overwrite them. Seen is the tick that the frame's player had on screen.
func (cs *controls) latch(seen float64) {
	cs.each(func(c *Control, value *schema.Value) {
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
	cs.each(func(c *Control, value *schema.Value) {
		if c.isInput() {
			c.Part.MoveEvents(value, c.latched)
			if c.meta.Lag = lag; c.press.pending && lag > 0 {
				c.meta.Lag = min(float64(tick)-c.press.seen, cs.site.Ticks(plan.MaxRewind))
			}
		}
	})
}

// EnterShared gives shared systems each input just as the server will have it.
func (cs *controls) EnterShared() {
	cs.each(func(c *Control, value *schema.Value) {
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

// LeaveShared undoes EnterShared, or in a replay what shared systems wrote, as the server does.
func (cs *controls) LeaveShared() {
	if cs.site.Step.Mode == plan.Replay {
		cs.rewind(cs.site.Step.Tick)
		return
	}
	cs.each(func(c *Control, value *schema.Value) {
		if c.isInput() {
			c.Part.Copy(value, c.kept)
		}
	})
}

// seal takes this tick's row.
func (cs *controls) seal(c *Control, value *schema.Value) {
	row := c.Rows.Put(cs.tick)
	if *schema.Mark(row) = c.Warps; c.isInput() {
		*schema.Mark(row) = uint32(math.Round(max(c.meta.Lag, 0) * LagSteps))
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
	cs.each(func(c *Control, value *schema.Value) {
		if c.Last != cs.tick {
			cs.seal(c, value)
		}
		if c.isInput() {
			cs.spend(c, value)
		}
	})
}

// spend clears the presses and sums that the tick has used. What rounding took off a sum waits for the next.
func (cs *controls) spend(c *Control, value *schema.Value) {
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
func (cs *controls) apply(c *Control, value *schema.Value, tick int64) {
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
		c.meta.Lag = float64(*schema.Mark(row)) / LagSteps
	}
}

// keep, rewind and resume surround a replay.

func (cs *controls) keep() {
	cs.each(func(c *Control, value *schema.Value) { c.Part.Copy(c.kept, value) })
}

func (cs *controls) rewind(tick int64) {
	cs.each(func(c *Control, value *schema.Value) {
		cs.apply(c, value, tick)
		c.applied()
	})
}

func (cs *controls) resume() {
	cs.each(func(c *Control, value *schema.Value) {
		c.Part.Copy(value, c.kept)
		c.applied()
	})
}

func (c *Control) applied() {
	if c.Part.Applied != nil {
		c.Part.Applied(c.entry)
	}
}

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

// OwnedComponent is an input or ClientAuthoritative component that this client writes.
type OwnedComponent struct {
	Spec *plan.ComponentSpec
	// Rows holds what each tick used. An input's mark is how far behind its player
	// was looking, in LagSteps; any other's counts teleports.
	Rows *schema.Ring
	// Last is the newest tick in Rows, and ChangedAt the last whose row was new.
	Last, ChangedAt int64
	// Teleports counts the entity's teleports.
	Teleports uint32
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

func (c *OwnedComponent) isInput() bool { return c.Spec.Authority == plan.Input }

// controls is all that a client's player writes.
type controls struct {
	inst *plan.Instance
	env  *schema.Env
	all  []*OwnedComponent
	tick int64 // the live tick under way
}

// AddOwned starts recording a component.
func (cs *controls) AddOwned(e *donburi.Entry, m *plan.Meta, spec *plan.ComponentSpec) *OwnedComponent {
	c := &OwnedComponent{first: math.MaxInt64, entry: e, meta: m, kept: spec.NewValue()}
	c.Spec, c.Rows, c.Last = spec, spec.FromOwner.NewRing(cs.inst.MaxPredictionTicks()+2), Never
	if c.isInput() {
		c.latched, c.sealed, c.snapped = spec.NewValue(), spec.NewValue(), spec.NewValue()
		c.press.value = spec.NewValue()
		spec.ClearEvents(c.latched)
	}
	cs.all = append(slices.DeleteFunc(cs.all, func(c *OwnedComponent) bool { return c.Dropped }), c)
	return c
}

func (cs *controls) each(do func(c *OwnedComponent, value *schema.Value)) {
	for _, c := range cs.all {
		if !c.Dropped && c.entry.HasComponent(c.Spec.Type) {
			do(c, c.Spec.ValueIn(c.entry))
		}
	}
}

// latch takes the presses and sums that a frame has written, before the next
// frame can overwrite them. Seen is the tick that the frame's player had on screen.
func (cs *controls) latch(seen float64) {
	cs.each(func(c *OwnedComponent, value *schema.Value) {
		if c.isInput() {
			if cs.inst.LagCompensated {
				c.press.notice(c.Spec, value, seen)
			}
			c.Spec.MoveEvents(c.latched, value)
		}
	})
}

func (cs *controls) begin(tick int64, lag float64) {
	cs.tick = tick
	cs.each(func(c *OwnedComponent, value *schema.Value) {
		if c.isInput() {
			c.Spec.MoveEvents(value, c.latched)
			if c.meta.ViewLag = lag; c.press.pending && lag > 0 {
				c.meta.ViewLag = min(float64(tick)-c.press.seen, cs.inst.Ticks(plan.MaxRewind))
			}
		}
	})
}

// EnterShared gives shared systems each input just as the server will have it.
func (cs *controls) EnterShared() {
	cs.each(func(c *OwnedComponent, value *schema.Value) {
		if !c.isInput() || cs.inst.Pass.Mode != plan.Live {
			return
		}
		if c.Last != cs.tick {
			cs.seal(c, value)
		}
		c.Spec.Copy(c.kept, value)
		cs.apply(c, value, cs.tick)
	})
}

// LeaveShared undoes EnterShared, or in a replay what shared systems wrote, as the server does.
func (cs *controls) LeaveShared() {
	if cs.inst.Pass.Mode == plan.Replay {
		cs.rewind(cs.inst.Pass.Tick)
		return
	}
	cs.each(func(c *OwnedComponent, value *schema.Value) {
		if c.isInput() {
			c.Spec.Copy(value, c.kept)
		}
	})
}

// seal takes this tick's row.
func (cs *controls) seal(c *OwnedComponent, value *schema.Value) {
	row := c.Rows.Put(cs.tick)
	if *schema.Mark(row) = c.Teleports; c.isInput() {
		*schema.Mark(row) = uint32(math.Round(max(c.meta.ViewLag, 0) * LagSteps))
		c.Spec.Copy(c.sealed, value)
		c.press.spend(c.Spec, c.sealed)
		value = c.sealed
	}
	c.Spec.FromOwner.Capture(cs.env, value, row)
	if last, ok := c.Rows.Get(c.Last); !ok || c.isInput() || !last.Equal(row) {
		c.ChangedAt = cs.tick
	}
	c.first, c.Last = min(c.first, cs.tick), cs.tick
}

func (cs *controls) end() {
	cs.each(func(c *OwnedComponent, value *schema.Value) {
		if c.Last != cs.tick {
			cs.seal(c, value)
		}
		if c.isInput() {
			cs.spend(c, value)
		}
	})
}

// spend clears the presses and sums that the tick has used. What rounding took off a sum waits for the next.
func (cs *controls) spend(c *OwnedComponent, value *schema.Value) {
	form, carried := c.Spec.FromOwner, false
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
func (cs *controls) apply(c *OwnedComponent, value *schema.Value, tick int64) {
	row, exact := c.Rows.Get(tick)
	if !exact {
		if row, exact = c.Rows.Get(min(c.Last, max(c.first, tick))); exact {
			c.Spec.FromOwner.Apply(cs.env, value, row)
		}
		if c.Spec.ClearEvents(value); c.isInput() && tick < c.first {
			c.Spec.Reset(value)
		}
		return
	}
	if c.Spec.FromOwner.Apply(cs.env, value, row); c.isInput() {
		c.meta.ViewLag = float64(*schema.Mark(row)) / LagSteps
	}
}

// keep, rewind and resume surround a replay.

func (cs *controls) keep() {
	cs.each(func(c *OwnedComponent, value *schema.Value) { c.Spec.Copy(c.kept, value) })
}

func (cs *controls) rewind(tick int64) {
	cs.each(func(c *OwnedComponent, value *schema.Value) {
		cs.apply(c, value, tick)
		c.applied()
	})
}

func (cs *controls) resume() {
	cs.each(func(c *OwnedComponent, value *schema.Value) {
		c.Spec.Copy(value, c.kept)
		c.applied()
	})
}

func (c *OwnedComponent) applied() {
	if c.Spec.OnApply != nil {
		c.Spec.OnApply(c.entry)
	}
}

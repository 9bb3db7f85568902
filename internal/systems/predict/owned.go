package predict

import (
	"math"
	"slices"
	"time"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// OwnedComponent records an input or ClientAuthoritative component that this client writes, for replays and for the uplink.
type OwnedComponent struct {
	Spec *plan.ComponentSpec
	// Rows holds the value that each tick used. An input's mark is its
	// lags, for [UnpackLags]; any other component's mark is Teleports.
	Rows *schema.Ring
	// LastTick is the newest tick in Rows, and ChangedAt the newest whose row must be sent: for an input, every one.
	LastTick, ChangedAt int64
	// NewEvents lists the ticks whose input had a press or sum. The uplink empties it.
	NewEvents []EventTick
	// Teleports counts the entity's teleports.
	Teleports uint32
	// Absent, if set, holds the references that read as Null because their targets are out of view. Rows keep their ids.
	Absent *schema.AbsentTargets
	// Dropped, once set, stops the recording.
	Dropped bool

	entry     *donburi.Entry
	meta      *plan.Meta
	firstTick int64         // the first that was recorded
	saved     *schema.Value // the game's value, while the world holds a recorded one
	inputState
}

// EventTick is a tick whose input had a press or sum, and the time at which it ran.
type EventTick struct {
	Tick     int64
	At       time.Duration
	HasPress bool
}

func (c *OwnedComponent) isInput() bool { return c.Spec.Authority == plan.Input }

// AddOwned starts recording a component.
func (p *Predictor) AddOwned(entry *donburi.Entry, meta *plan.Meta, spec *plan.ComponentSpec) *OwnedComponent {
	c := &OwnedComponent{
		Spec: spec, Rows: p.newRing(spec.FromOwner), LastTick: Never,
		entry: entry, meta: meta, firstTick: math.MaxInt64, saved: spec.NewValue(),
	}
	if c.isInput() {
		c.inputState = inputState{pendingEvents: spec.NewValue(), tickInput: spec.NewValue(), scratch: spec.NewValue()}
		c.press.input, c.nextPress.input = spec.NewValue(), spec.NewValue()
		spec.ClearEvents(c.pendingEvents)
	}
	p.owned = append(slices.DeleteFunc(p.owned, func(c *OwnedComponent) bool { return c.Dropped }), c)
	return c
}

// eachOwned visits the owned components that are in the world, each with its value there.
func (p *Predictor) eachOwned(visit func(c *OwnedComponent, value *schema.Value)) {
	for _, c := range p.owned {
		if !c.Dropped && c.entry.HasComponent(c.Spec.Type) {
			visit(c, c.Spec.ValueIn(c.entry))
		}
	}
}

// EnterShared gives shared systems each input just as the server will have it: recorded, and so quantized.
// With an input delay that is the one recorded some ticks ago.
func (p *Predictor) EnterShared() {
	p.applySharedInputs()
	p.eachOwned(func(c *OwnedComponent, value *schema.Value) {
		if c.isInput() && p.inst.Pass.Mode == plan.Live {
			p.recordOwned(c, value)
			c.Spec.Copy(c.saved, value)
			p.applyOwned(c, value, p.now)
		}
	})
}

// LeaveShared undoes EnterShared. In a replay it undoes what shared systems wrote to owned components, as the server does.
func (p *Predictor) LeaveShared() {
	p.restoreSharedInputs()
	if p.inst.Pass.Mode == plan.Replay {
		p.rewindOwned(p.inst.Pass.Tick)
		return
	}
	p.eachOwned(func(c *OwnedComponent, value *schema.Value) {
		if c.isInput() {
			c.Spec.Copy(value, c.saved)
		}
	})
}

// recordOwned captures a value as the live tick's row, or an input as that of InputTick, unless there is one already.
func (p *Predictor) recordOwned(c *OwnedComponent, value *schema.Value) {
	tick := p.now
	if c.isInput() {
		tick = p.inputTick
	}
	if c.LastTick >= tick {
		return
	}
	if c.isInput() && c.LastTick == tick-2 && p.inputDelay > 0 { // the delay has grown
		p.repeatLastInput(c)
	}
	row := c.Rows.Put(tick)
	*schema.Mark(row) = c.Teleports
	if c.isInput() {
		c.recordedAt = p.now
		*schema.Mark(row) = packLags(c.meta.Lags)
		value = c.takeTickInput(value)
		if c.Spec.HasEvents(value) {
			c.NewEvents = append(c.NewEvents, EventTick{tick, p.inst.Now, c.Spec.HasPress(value)})
		}
	} else if c.Absent != nil && c.Absent.Any() {
		c.Spec.Copy(c.saved, value)
		value = c.saved
		c.Absent.Complete(p.env, value)
	}
	c.Spec.FromOwner.Capture(p.env, value, row)
	if last, ok := c.Rows.Get(c.LastTick); !ok || c.isInput() || !last.Equal(row) {
		c.ChangedAt = tick
	}
	c.firstTick, c.LastTick = min(c.firstTick, tick), tick
}

// repeatLastInput gives the tick after the last the same held fields.
func (p *Predictor) repeatLastInput(c *OwnedComponent) {
	last, _ := c.Rows.Get(c.LastTick)
	c.Spec.FromOwner.Apply(p.env, c.scratch, last)
	c.Spec.ClearEvents(c.scratch)
	c.LastTick++
	row := c.Rows.Put(c.LastTick)
	c.Spec.FromOwner.Capture(p.env, c.scratch, row)
	*schema.Mark(row) = *schema.Mark(last)
}

// applyOwned writes a tick's row into a value. A tick that was skipped repeats the held fields of the nearest
// end of the recording; before the recording began, an input has its default value.
func (p *Predictor) applyOwned(c *OwnedComponent, value *schema.Value, tick int64) {
	if row, ok := c.Rows.Get(tick); ok {
		c.Spec.FromOwner.Apply(p.env, value, row)
		if c.isInput() {
			c.meta.Lags = UnpackLags(*schema.Mark(row))
		}
		return
	}
	if row, ok := c.Rows.Get(min(c.LastTick, max(c.firstTick, tick))); ok {
		c.Spec.FromOwner.Apply(p.env, value, row)
	}
	c.Spec.ClearEvents(value)
	if c.isInput() && tick < c.firstTick {
		c.Spec.Reset(value)
	}
}

// rewindOwned gives every owned component the value that a tick used.
func (p *Predictor) rewindOwned(tick int64) {
	p.eachOwned(func(c *OwnedComponent, value *schema.Value) {
		p.applyOwned(c, value, tick)
		c.Spec.NotifyApplied(c.entry)
	})
}

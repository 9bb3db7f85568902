package predict

import (
	"math"
	"slices"

	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// inputState carries an input from frames, which write it, to ticks, which use it. An input's
// events are its pressed and summed fields: each must reach exactly one tick, at any frame rate.
type inputState struct {
	pendingEvents *schema.Value // those that await a tick
	tickInput     *schema.Value // what the live tick's row was captured from
	quantized     *schema.Value // scratch: that row, applied again

	// With lag compensation, the last frame in which the player pressed something. Its tick may run
	// some frames later, when aim and target have moved on, and a shot must count as it was aimed.
	pressPending    bool
	pressInput      *schema.Value
	pressRenderTick float64
}

// collectEvents takes the events that a frame has written, before the next frame can overwrite them.
func (p *Predictor) collectEvents(renderTick float64) {
	p.eachOwned(func(c *OwnedComponent, value *schema.Value) {
		if !c.isInput() {
			return
		}
		isPressed := func(f *schema.Field) bool { return f.Pressed && !f.Value(value).IsZero() }
		if p.inst.LagCompensated && slices.ContainsFunc(c.Spec.PressedOrSummed, isPressed) {
			c.pressPending, c.pressRenderTick = true, renderTick
			c.Spec.Copy(c.pressInput, value)
		}
		c.Spec.MoveEvents(c.pendingEvents, value)
	})
}

// prepareInputs gives each input its pending events and its view lag, for the live tick.
func (p *Predictor) prepareInputs(viewLag float64) {
	p.eachOwned(func(c *OwnedComponent, value *schema.Value) {
		if !c.isInput() {
			return
		}
		c.Spec.MoveEvents(value, c.pendingEvents)
		c.meta.ViewLag = viewLag
		if c.pressPending && viewLag > 0 {
			c.meta.ViewLag = min(float64(p.now)-c.pressRenderTick, p.inst.Ticks(plan.MaxRewind))
		}
	})
}

// takeTickInput returns the live tick's input: the game's value, but after a press with the held floats of that frame.
func (c *OwnedComponent) takeTickInput(value *schema.Value) *schema.Value {
	c.Spec.Copy(c.tickInput, value)
	for _, f := range c.Spec.Floats {
		if c.pressPending && !f.Pressed && !f.Summed {
			f.Set(c.tickInput, f.Get(c.pressInput))
		}
	}
	c.pressPending = false
	return c.tickInput
}

// consumeEvents clears the events that the live tick has used, unless a system has written new ones since.
// What quantizing took off a sum is kept for the next tick.
func (p *Predictor) consumeEvents(c *OwnedComponent, value *schema.Value) {
	s, haveQuantized := c.Spec.FromOwner, false
	for i := range s.Fields() {
		f := &s.Fields()[i]
		if !f.Pressed && !f.Summed || f.Value(c.tickInput).IsZero() {
			continue
		}
		if fieldWithin(f, 0, value, c.tickInput) {
			f.Value(value).SetZero()
		}
		if f.Summed && f.Class == schema.Float {
			if !haveQuantized {
				row, _ := c.Rows.Get(p.now)
				s.Apply(p.env, c.quantized, row)
				haveQuantized = true
			}
			if remainder := f.Float(c.tickInput, 0) - f.Float(c.quantized, 0); math.Abs(remainder) <= f.Step {
				f.SetFloat(c.pendingEvents, 0, remainder)
			}
		}
	}
}

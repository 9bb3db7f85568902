package predict

import (
	"math"

	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// inputState carries an input from frames, which write it, to ticks, which use it. An input's
// events are its pressed and summed fields: each must reach exactly one tick, at any frame rate.
type inputState struct {
	pendingEvents *schema.Value // those that await a tick
	tickInput     *schema.Value // what the live tick's row was captured from
	quantized     *schema.Value // scratch: that row, applied again
	recordedAt    int64         // the last live tick that has recorded it; one that shortens the input delay records nothing

	// With lag compensation, the last frame in which the player pressed something. Its tick may run
	// some frames later, when aim and target have moved on, and a shot must count as it was aimed.
	pressPending bool // it awaits a tick
	pressInTick  bool // the live tick has taken it
	pressInput   *schema.Value
	pressShown   Shown
}

// Shown is the ticks at which a frame has shown interpolated and predicted entities.
type Shown struct{ RenderTick, PredictedTick float64 }

// An input's mark has its own lag in the low ownLagBits, and above them what the view lag adds to that,
// which seldom changes. Both are in lagSteps per tick.
const (
	lagSteps   = 32
	ownLagBits = 9
)

func packLags(lags plan.Lags) uint32 {
	view, own := uint32(math.Round(lags.View*lagSteps)), uint32(math.Round(lags.Own*lagSteps))
	return (view-own)<<ownLagBits | own
}

// UnpackLags returns the lags in the mark of an input's row.
func UnpackLags(mark uint32) plan.Lags {
	own := float64(mark&(1<<ownLagBits-1)) / lagSteps
	return plan.Lags{View: own + float64(mark>>ownLagBits)/lagSteps, Own: own}
}

// collectEvents takes the events that a frame has written, before the next frame can overwrite them.
func (p *Predictor) collectEvents() {
	p.eachOwned(func(c *OwnedComponent, value *schema.Value) {
		if !c.isInput() {
			return
		}
		if p.inst.LagCompensated && c.Spec.HasPress(value) {
			c.pressPending, c.pressShown = true, p.shown
			c.Spec.Copy(c.pressInput, value)
		}
		c.Spec.MoveEvents(c.pendingEvents, value)
	})
}

// prepareInputs gives each input its pending events and its lags, for the live tick.
func (p *Predictor) prepareInputs(opts TickOptions) {
	p.eachOwned(func(c *OwnedComponent, value *schema.Value) {
		if !c.isInput() {
			return
		}
		shown := p.shown
		if !opts.Late && c.LastTick < p.inputTick {
			c.Spec.MoveEvents(value, c.pendingEvents)
			c.pressInTick, c.pressPending = c.pressPending, false
		}
		if p.inst.Pace.SpeedAt(p.now) == 0 { // an input delay could put them after the pause
			c.Spec.ClearEvents(value)
			c.pressInTick = false
		}
		if c.pressInTick {
			shown = c.pressShown
		}
		c.meta.Lags = plan.Lags{}
		if opts.LagCompensated {
			c.meta.Lags = plan.NewLags(p.inst.Plan, p.inputTick, shown.RenderTick, shown.PredictedTick)
		}
	})
}

// takeTickInput returns the live tick's input: the game's value, but after a press with the held floats of that frame.
func (c *OwnedComponent) takeTickInput(value *schema.Value) *schema.Value {
	c.Spec.Copy(c.tickInput, value)
	if c.pressInTick {
		c.Spec.CopyHeldFloats(c.tickInput, c.pressInput)
	}
	c.pressInTick = false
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
				row, _ := c.Rows.Get(c.LastTick)
				s.Apply(p.env, c.quantized, row)
				haveQuantized = true
			}
			if remainder := f.Float(c.tickInput, 0) - f.Float(c.quantized, 0); math.Abs(remainder) <= f.Step {
				f.SetFloat(c.pendingEvents, 0, f.Float(c.pendingEvents, 0)+remainder)
			}
		}
	}
}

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
	scratch       *schema.Value
	recordedAt    int64 // the last live tick that has recorded it; one that shortens the input delay records nothing

	// With lag compensation, the frames in which the player pressed something. A press's tick may run some frames
	// later, when aim and target have moved on, and a shot must count as it was aimed. A tick has room for one
	// frame's aim, so if a second frame presses something else before that tick, such as a jump, that waits for the next.
	press, nextPress pressFrame
	pressInTick      bool // the live tick has taken press
}

// pressFrame is a frame in which the player pressed something.
type pressFrame struct {
	pending bool          // it awaits a tick
	input   *schema.Value // as the frame wrote it
	shown   Shown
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
		c.advancePresses()
		if p.inst.LagCompensated && c.Spec.HasPress(value) {
			c.notePress(value, p.shown)
		}
		c.Spec.MoveEvents(c.pendingEvents, value)
	})
}

// notePress keeps the frame that has written a value with a press. If that must wait for the tick after the next, it takes the presses out of the value.
func (c *OwnedComponent) notePress(value *schema.Value, shown Shown) {
	switch {
	case c.nextPress.pending: // a third frame joins the second, so that presses keep their order
		c.Spec.MovePresses(c.nextPress.input, value)
	case !c.press.pending || c.Spec.SamePresses(c.press.input, value):
		c.press.pending, c.press.shown = true, shown
		c.Spec.Copy(c.press.input, value)
	default:
		c.nextPress.pending, c.nextPress.shown = true, shown
		c.Spec.Copy(c.nextPress.input, value)
		c.Spec.MovePresses(c.scratch, value) // which only clears them
	}
}

// advancePresses lets the frame that has waited take the place of one that a tick has taken.
func (c *OwnedComponent) advancePresses() {
	if c.press.pending || !c.nextPress.pending {
		return
	}
	c.press, c.nextPress = c.nextPress, c.press
	c.Spec.Copy(c.scratch, c.press.input)
	c.Spec.MovePresses(c.pendingEvents, c.scratch)
}

// prepareInputs gives each input its pending events and its lags, for the live tick.
func (p *Predictor) prepareInputs(opts TickOptions) {
	p.eachOwned(func(c *OwnedComponent, value *schema.Value) {
		if !c.isInput() {
			return
		}
		if !opts.Late && c.LastTick < p.inputTick {
			c.advancePresses()
			c.Spec.MoveEvents(value, c.pendingEvents)
			c.pressInTick, c.press.pending = c.press.pending, false
		}
		if p.inst.Pace.SpeedAt(p.now) == 0 { // an input delay could put them after the pause
			c.Spec.ClearEvents(value)
			c.pressInTick = false
		}
		c.meta.Lags = p.lagsOf(p.shown, opts)
	})
	// An entity has one pair of lags, and those of a press count, whichever of its inputs has that.
	for _, c := range p.owned {
		if c.pressInTick && !c.Dropped {
			c.meta.Lags = p.lagsOf(c.press.shown, opts)
		}
	}
}

func (p *Predictor) lagsOf(shown Shown, opts TickOptions) plan.Lags {
	if !opts.LagCompensated {
		return plan.Lags{}
	}
	return plan.NewLags(p.inst.Plan, p.inputTick, shown.RenderTick, shown.PredictedTick)
}

// takeTickInput returns the live tick's input: the game's value, but after a press with the held floats of that frame. While another
// press waits, all held fields are that frame's, since one that went down with the waiting press must not come before it.
func (c *OwnedComponent) takeTickInput(value *schema.Value) *schema.Value {
	c.Spec.Copy(c.tickInput, value)
	switch {
	case c.pressInTick && c.nextPress.pending:
		c.Spec.Copy(c.scratch, value)
		c.Spec.Copy(c.tickInput, c.press.input)
		c.Spec.ClearEvents(c.tickInput)
		c.Spec.MoveEvents(c.tickInput, c.scratch)
	case c.pressInTick:
		c.Spec.CopyHeldFloats(c.tickInput, c.press.input)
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
				s.Apply(p.env, c.scratch, row)
				haveQuantized = true
			}
			if remainder := f.Float(c.tickInput, 0) - f.Float(c.scratch, 0); math.Abs(remainder) <= f.Step {
				f.SetFloat(c.pendingEvents, 0, f.Float(c.pendingEvents, 0)+remainder)
			}
		}
	}
}

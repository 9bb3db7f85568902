package uplink

import (
	"reflect"
	"slices"

	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// lateQueue holds the events, that is the presses and sums, of inputs that have missed their ticks.
// Each field has its turn in order of ticks: a tick takes one press of it, or as many sums as fit its range.
type lateQueue struct {
	spec   *plan.ComponentSpec
	inputs []lateInput     // by tick
	spare  []*schema.Value // from inputs that are done
}

// lateInput is one tick's input. An event is cleared from its value when a tick takes it.
type lateInput struct {
	tick  int64
	lags  plan.Lags
	value *schema.Value
}

// add keeps a copy of an input that has events.
func (q *lateQueue) add(tick int64, lags plan.Lags, value *schema.Value) {
	in := lateInput{tick: tick, lags: lags}
	if last := len(q.spare) - 1; last >= 0 {
		in.value, q.spare = q.spare[last], q.spare[:last]
	} else {
		in.value = q.spec.NewValue()
	}
	q.spec.Copy(in.value, value)
	i := len(q.inputs)
	for i > 0 && q.inputs[i-1].tick > tick {
		i--
	}
	q.inputs = slices.Insert(q.inputs, i, in)
}

// take moves the events whose turn it is into a value that has none. It returns the
// oldest input that gave a press, if any; that stays valid until the next call of remove.
func (q *lateQueue) take(value *schema.Value) (pressed *lateInput) {
	s := q.spec.FromOwner
	for n := range s.Fields() {
		f := &s.Fields()[n]
		if f.Summed {
			q.takeSums(f, s.Extents()[n], value)
		}
		if !f.Pressed {
			continue
		}
		if in := q.takePress(f, value); in != nil && (pressed == nil || in.tick < pressed.tick) {
			pressed = in
		}
	}
	return pressed
}

func (q *lateQueue) takePress(f *schema.Field, value *schema.Value) *lateInput {
	for i := range q.inputs {
		if press := f.Value(q.inputs[i].value); !press.IsZero() {
			f.Value(value).Set(press)
			press.SetZero()
			return &q.inputs[i]
		}
	}
	return nil
}

func (q *lateQueue) takeSums(f *schema.Field, extent schema.Extent, value *schema.Value) {
	total := f.Value(value)
	for _, in := range q.inputs {
		term := f.Value(in.value)
		if total.IsZero() {
			total.Set(term)
		} else if !addWithin(total, term, extent) {
			return
		}
		term.SetZero()
	}
}

// addWithin adds a term to a total if the result is in range, and reports whether it is.
func addWithin(total, term reflect.Value, extent schema.Extent) bool {
	inRange := func(v float64) bool { return v >= extent.Min && v <= extent.Max }
	switch {
	case total.CanFloat():
		sum := total.Float() + term.Float()
		if total.OverflowFloat(sum) || !inRange(sum) {
			return false
		}
		total.SetFloat(sum)
	case total.CanInt():
		sum := total.Int() + term.Int()
		if total.OverflowInt(sum) || !inRange(float64(sum)) {
			return false
		}
		total.SetInt(sum)
	default:
		sum := total.Uint() + term.Uint()
		if total.OverflowUint(sum) || !inRange(float64(sum)) {
			return false
		}
		total.SetUint(sum)
	}
	return true
}

// remove drops the inputs that have no events left, and those before a tick. It returns how many of those still had some.
func (q *lateQueue) remove(before int64) (dropped int64) {
	q.inputs = slices.DeleteFunc(q.inputs, func(in lateInput) bool {
		hasEvents := q.spec.HasEvents(in.value)
		if hasEvents && in.tick >= before {
			return false
		}
		if hasEvents {
			dropped++
		}
		q.spare = append(q.spare, in.value)
		return true
	})
	return dropped
}

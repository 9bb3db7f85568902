package uplink

import (
	"time"

	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/internal/systems/predict"
)

// This file has the methods of an InStream that carries an input.

const (
	// maxHold is how long the held fields of the last input repeat when no other comes.
	maxHold = time.Second
	// maxLateness is how long after their tick presses and sums still count. It allows for one that is sent at maxEventAge.
	maxLateness = maxEventAge * 5 / 4
)

// oldestEventTick returns the first tick whose events may still count at another.
func (s *InStream) oldestEventTick(tick int64) int64 {
	return tick - int64(s.receiver.inst.Ticks(maxLateness))
}

// putLate keeps the events of an input that has come after its tick.
func (s *InStream) putLate(tick int64, row delta.Row) {
	s.Spec.FromOwner.Apply(s.receiver.env, s.scratch, row)
	switch {
	case !s.Spec.HasEvents(s.scratch):
	case tick < s.oldestEventTick(s.receiver.inst.Pass.Tick):
		s.receiver.DroppedInputs++
	default:
		s.late.add(tick, predict.UnpackLags(*schema.Mark(row)), s.scratch)
	}
}

// applyInput sets a tick's input from the newest row that is due, if there is one, and from the events that came late.
func (s *InStream) applyInput(tick int64, row delta.Row, ok bool) {
	inst, value := s.receiver.inst, s.current()
	if s.dueTick != noTick {
		s.receiver.Inputs++
		if s.dueTick != tick {
			s.receiver.Late++
		}
	}
	if ok && tick-max(s.dueTick, s.arrivalTick) <= int64(inst.Ticks(maxHold)) {
		s.Spec.FromOwner.Apply(s.receiver.env, value, row)
		s.setLags(predict.UnpackLags(*schema.Mark(row)), tick-s.dueTick)
	} else {
		s.Spec.Reset(value)
	}
	if s.dueTick != tick {
		s.Spec.ClearEvents(value)
	}
	if len(s.late.inputs) > 0 {
		s.addLateEvents(tick, value)
	}
}

// setLags tells lag compensation what the player was looking at when it gave an input that is some ticks old.
func (s *InStream) setLags(lags plan.Lags, age int64) {
	s.meta.Lags = lags.Aged(float64(age)).Limited(s.receiver.inst.Plan)
}

// addLateEvents gives a tick's input the late events whose turn it is. Its own wait behind those of the same field.
func (s *InStream) addLateEvents(tick int64, value *schema.Value) {
	hasOwnPress := s.Spec.HasPress(value)
	if s.Spec.HasEvents(value) {
		s.late.add(tick, s.meta.Lags, value)
		s.Spec.ClearEvents(value)
	}
	// A shot counts as it was aimed. But a button that is pressed at every
	// tick never lets the queue empty, and must not delay the held fields too.
	if in := s.late.take(value); in != nil && !hasOwnPress && s.receiver.inst.LagCompensated {
		s.Spec.CopyHeldFloats(value, in.value)
		s.setLags(in.lags, tick-in.tick)
	}
	s.receiver.DroppedInputs += s.late.remove(s.oldestEventTick(tick))
	// Passing through a row resolves the references again, whose entities may have gone meanwhile.
	s.capture(value, s.scratchRow)
	s.Spec.FromOwner.Apply(s.receiver.env, value, s.scratchRow)
}

package crowd

import (
	"fmt"
	"math"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/bench/internal/blend"
)

// Tolerance is how far a float may be off, in steps of its tag.
type Tolerance float64

// A decoded value is rounded to its nearest step. A blended one may be off by as much again.
const (
	Decoded Tolerance = 0.5
	Blended Tolerance = 1
)

// rounding allows for float32 arithmetic.
const rounding = 1e-4

// Near reports whether two floats, which have [Steps] steps in a unit, are within the tolerance.
func (t Tolerance) Near(a, b float32) bool {
	return math.Abs(float64(a-b)) <= float64(t)/Steps+rounding
}

// Walker is an entity's components in one value.
type Walker struct {
	Position  PositionData
	Velocity  VelocityData
	Heading   HeadingData
	Health    HealthData
	Animation AnimationData
}

// WalkerOf copies an entity's components.
func WalkerOf(e *donburi.Entry) Walker {
	return Walker{*Position.Get(e), *Velocity.Get(e), *Heading.Get(e), *Health.Get(e), *Animation.Get(e)}
}

// Check returns an error unless got is w, each float to within half its step.
func (w Walker) Check(got Walker) error {
	if !w.near(got, Decoded) {
		return fmt.Errorf("%+v was decoded as %+v", w, got)
	}
	return nil
}

// CheckBetween returns an error unless got is what the default display shows a fraction of the way from w to next: floats
// in a straight line, the heading by the shorter arc, and the rest as in w.
func (w Walker) CheckBetween(next Walker, fraction float64, got Walker) error {
	want := w
	want.Position.X = blend.Float(w.Position.X, next.Position.X, fraction)
	want.Position.Y = blend.Float(w.Position.Y, next.Position.Y, fraction)
	want.Velocity.X = blend.Float(w.Velocity.X, next.Velocity.X, fraction)
	want.Velocity.Y = blend.Float(w.Velocity.Y, next.Velocity.Y, fraction)
	turn := w.Heading.turnTo(next.Heading)
	want.Heading.Angle += float32(fraction * turn)
	if want.near(got, Blended) {
		return nil
	}
	// A walker that meets the border head-on makes half a turn, and rounding decides which arc is the shorter.
	if math.Abs(turn) > math.Pi-headingStep {
		want.Heading.Angle -= float32(fraction * math.Copysign(2*math.Pi, turn))
		if want.near(got, Blended) {
			return nil
		}
	}
	return fmt.Errorf("%.2f of the way from %+v to %+v was shown as %+v", fraction, w, next, got)
}

func (w Walker) near(got Walker, t Tolerance) bool {
	return t.Near(w.Position.X, got.Position.X) && t.Near(w.Position.Y, got.Position.Y) &&
		t.Near(w.Velocity.X, got.Velocity.X) && t.Near(w.Velocity.Y, got.Velocity.Y) &&
		math.Abs(w.Heading.turnTo(got.Heading)) <= float64(t)*headingStep+rounding &&
		w.Health == got.Health && w.Animation == got.Animation
}

// turnTo returns the shorter arc to another heading, in radians.
func (h HeadingData) turnTo(other HeadingData) float64 {
	return math.Remainder(float64(other.Angle-h.Angle), 2*math.Pi)
}

package crowd

import (
	"fmt"
	"math"

	"github.com/yohamta/donburi"
)

// Row is an entity as a general-purpose serializer sends it. It is an alias, so that a library's own named type can share
// its fields.
type Row = struct {
	ID                uint32
	X, Y, VX, VY      float32
	Heading           uint16 // in 1,024ths of a turn
	Health, Animation uint8
}

// ReadRow reads an entity's components.
func ReadRow(e *donburi.Entry) Row {
	p, v := Position.Get(e), Velocity.Get(e)
	heading := uint16(Heading.Get(e).Angle*(headingSteps/(2*math.Pi))+headingSteps+0.5) % headingSteps
	return Row{uint32(e.Id()), p.X, p.Y, v.X, v.Y, heading, Health.Get(e).Points, Animation.Get(e).Clip}
}

// WriteRow writes an entity's components.
func WriteRow(e *donburi.Entry, r *Row) {
	*Position.Get(e), *Velocity.Get(e) = PositionData{r.X, r.Y}, VelocityData{r.VX, r.VY}
	Heading.Get(e).Angle = float32(r.Heading) * (2 * math.Pi / headingSteps)
	Health.Get(e).Points, Animation.Get(e).Clip = r.Health, r.Animation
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
	const rounding = 1e-4 // of float32 arithmetic
	near := func(a, b float32) bool { return math.Abs(float64(a-b)) <= 0.5/Steps+rounding }
	turned := math.Remainder(float64(w.Heading.Angle-got.Heading.Angle), 2*math.Pi)
	if near(w.Position.X, got.Position.X) && near(w.Position.Y, got.Position.Y) &&
		near(w.Velocity.X, got.Velocity.X) && near(w.Velocity.Y, got.Velocity.Y) &&
		math.Abs(turned) <= math.Pi/headingSteps+rounding && w.Health == got.Health && w.Animation == got.Animation {
		return nil
	}
	return fmt.Errorf("%+v was decoded as %+v", w, got)
}

package crowd

import (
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

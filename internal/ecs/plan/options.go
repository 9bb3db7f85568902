package plan

import (
	"time"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/codec/schema"
)

// MaxRewind is how much of the past is kept for lag compensation.
const MaxRewind = time.Second

// Option is an option of package systems. It runs once every component has its Whole schema and Floats.
type Option func(*Plan, *ComponentSpec) error

// ComponentOptions is how a part is predicted, simulated and shown, beyond the defaults.
type ComponentOptions struct {
	// Tolerance is how far floats may be off and still count as right; 0 means one step.
	Tolerance float64
	// Interactive parts are predicted by whoever has lately touched their entity.
	Interactive bool
	// Simulate advances a ClientSimulated value, on every side.
	Simulate func(value *schema.Value, seconds float32)
	// OnApply hears of each simulation value that the framework writes.
	OnApply func(*donburi.Entry)
	// RewindWindow is how far back lag compensation may look, at most MaxRewind, or 0 if it may not.
	RewindWindow time.Duration

	// Position, Radius and Margin, Group and Parent say who is sent the entity.
	Position       []Float
	Radius, Margin float64
	Group          func(value *schema.Value) uint64
	Parent         func(value *schema.Value) donburi.Entity
	// ParentField is the path that Parent reads, and Attachments what follows that entity.
	ParentField string
	Attachments []Attachment
	// Importance is 0 by default. Every, if set, is the snapshots from one capture for observers to the next.
	Importance float64
	SendEvery  int64

	// Fade is the half-life of a jump in what is shown; 0 means the default.
	Fade time.Duration
	// ShowsNewest says that the newest value is shown, softened, rather than the past.
	ShowsNewest bool
	Stepped     []FloatRange
	Blends      []Blend
	Motions     []Motion
	Chases      []Chase
	Teleports   []Teleport
	Constrain   func(e *donburi.Entry, known, shown *schema.Value)
}

// Blend is a game's own interpolation of one field. Its pointers are to whole components.
type Blend func(out, from, to *schema.Value, fraction float32)

// Motion ties a position to its velocity, per second.
type Motion struct {
	Position   FloatRange
	Velocity   []Float
	VelocityIn *Component // that holds Velocity
	// Limit is how far to extrapolate; if it is 0, the velocity shapes the interpolation.
	Limit time.Duration
}

// Chase moves a shown position toward its target at a speed.
type Chase struct {
	Position FloatRange
	Speed    func(*donburi.Entry) float32 // nil: the speed between the last two updates
	MinSpeed float64
}

// Teleport is a distance beyond which a position jumps.
type Teleport struct {
	Position FloatRange
	Distance float64
}

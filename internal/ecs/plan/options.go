package plan

import (
	"time"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/codec/schema"
)

// MaxRewind is the longest past that is kept for lag compensation.
const MaxRewind = time.Second

// DefaultFade is the half-life with which a jump fades out of what is shown, unless a component has its own.
const DefaultFade = 60 * time.Millisecond

// Option applies one option of package systems to a spec, or says what is wrong with it.
// It runs once every spec has its Lossless schema and Floats, so it may look at other components.
type Option func(*Plan, *ComponentSpec) error

// ComponentOptions is what the options of package systems set on a component. The zero value is the defaults.
// The functions that call the game's code hold its panics: see [Instance.HoldPanic].
type ComponentOptions struct {
	// Prediction and lag compensation.

	// Tolerance is how far a float may be from the server's value before it is corrected.
	// Zero means one step of the field. Set by systems.Tolerance and systems.Simulate.
	Tolerance float64
	// Interactive says that a client predicts the component for a while after its player has
	// interacted with the entity. Set by systems.Interactive.
	Interactive bool
	// Simulate advances a value by some seconds, for dead reckoning on every side. Set by systems.Simulate.
	Simulate func(inst *Instance, value *schema.Value, seconds float32)
	// OnApply is called after a snapshot, an owner's write or a rewind has set the value. Set by systems.OnApply.
	OnApply func(*donburi.Entry)
	// RewindWindow is how far back lag compensation may look, at most MaxRewind.
	// Zero means that no past is kept. Set by systems.LagCompensated.
	RewindWindow time.Duration

	// Interest: who is sent the entity, and how often.

	// Position is the two or three floats that say where the entity is, or nil. Set by systems.Nearby.
	Position []Float
	// Radius is the distance at which the entity enters a player's view, and Margin is
	// how much further it must go to leave it. Set by systems.Nearby.
	Radius, Margin float64
	// InterestGroup reads the number, such as a team's, that a player must share to be sent the entity. Set by systems.Group.
	InterestGroup func(value *schema.Value) uint64
	// Parent reads the reference to the entity's parent. Set by systems.Parent and systems.Attach.
	Parent func(value *schema.Value) donburi.Entity
	// ParentField is the path of that reference. Set by the same two.
	ParentField string
	// Attachments are the poses that follow the parent, which make this component a seat. One for each systems.Attach.
	Attachments []Attachment
	// Importance weighs the entity's priority when the budget is short. Zero means the default. Set by systems.Importance.
	Importance float64
	// SendEvery says that observers are sent changes only in every nth snapshot.
	// Zero means in all of them. Set by systems.Throttle.
	SendEvery int64

	// Display.

	// FadeHalfLife is the half-life with which a jump fades out of what is shown. Zero means DefaultFade.
	// Set by systems.Fade and systems.Smooth, or failing those by systems.Throttle.
	FadeHalfLife time.Duration
	// ShowsNewest says that the shown value follows the newest one, instead of being interpolated in the past.
	// Set by systems.Smooth, systems.Extrapolate, systems.Chase and systems.Throttle.
	ShowsNewest bool
	// Stepped are the floats that are shown without blending. One for each systems.Stepped.
	Stepped []FloatRange
	// Blends are the fields that the game interpolates itself. One for each systems.Blend.
	Blends []Blend
	// Motions are the positions that have a velocity. One for each systems.Hermite and systems.Extrapolate.
	Motions []Motion
	// Chases are the positions that are shown moving toward their target. One for each systems.Chase.
	Chases []Chase
	// Teleports are the positions that jump when they have far to go. One for each systems.TeleportBeyond.
	Teleports []Teleport
	// Constrain adjusts a value that is about to be shown, given the true one that it came from. Set by systems.Constrain.
	Constrain func(e *donburi.Entry, known, shown *schema.Value)
}

// Attachment derives an entity's pose from its seat and its parent's pose.
type Attachment struct {
	Pose *Component
	// Place writes the derived pose, local fields included, to out.
	Place func(inst *Instance, out, parent, seat *schema.Value)
}

// Attachment returns how this seat derives a pose, or nil if it does not.
func (p *ComponentSpec) Attachment(pose *Component) *Attachment {
	for i := range p.Attachments {
		if p.Attachments[i].Pose == pose {
			return &p.Attachments[i]
		}
	}
	return nil
}

// Blend is a game's own interpolation of one field.
type Blend struct {
	Floats FloatRange // those inside the field, which may be none
	// Run sets the field in out. Its pointers are to whole components.
	Run func(inst *Instance, out, from, to *schema.Value, fraction float32)
}

// Motion pairs a position with its velocity.
type Motion struct {
	Position   FloatRange
	Velocity   []Float    // per second, one for each float of the position, or three for a quaternion
	VelocityIn *Component // holds Velocity; it need not be the position's component
	// Limit is the longest time to extrapolate for. Zero selects Hermite interpolation instead.
	Limit time.Duration
}

// Chase moves a shown position toward its target. Speeds are in units per second.
type Chase struct {
	Position FloatRange
	Speed    func(*donburi.Entry) float32 // if nil, the speed between the last two updates
	MinSpeed float64
}

// Teleport shows a move as a jump if a position has further than Distance to go.
type Teleport struct {
	Position FloatRange
	Distance float64
}

package drive

import (
	"unsafe"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/delta"
	"github.com/oyako-net/oyako/internal/plan"
	"github.com/oyako-net/oyako/internal/schema"
)

var (
	// NewStage returns an empty stage that resolves references through env.
	NewStage func(site *plan.Site, env *schema.Env) Stage
	// NewArchive returns an archive that resolves references through env.
	NewArchive func(p *plan.Plan, env *schema.Env) Archive
)

// Frame says what time it is.
type Frame struct {
	// Past is the tick at which interpolated components are shown.
	Past float64
	// Present is the tick that a snapshot arriving now would have.
	Present float64
	// Settled is the newest tick at which an entity without news is known not to have changed.
	Settled float64
	// Rationed says that the budget is cutting snapshots short.
	Rationed bool
	// Ahead is the tick at which predicted components are shown.
	Ahead float64
	// Fraction is how much of the client's next tick has gone by.
	Fraction float64
	// Seconds is the time since the last frame.
	Seconds float64
}

// Sample is an entity's row at one tick.
type Sample struct {
	Layout *plan.Layout
	Row    delta.Row
	Tick   float64
	// Jump says that the entity did not travel here from the sample before.
	Jump bool
}

// Stage turns a client's simulation values into what is shown, and back.
type Stage interface {
	Carrier
	// NewActor returns an actor that is off the stage, and ready to be given samples.
	NewActor() Actor
	// RestoreTicked brings back the simulation values of what this client's ticks move, and each entity's newest set of components.
	RestoreTicked()
	// RestoreSampled brings back the server's newest values of everything else.
	RestoreSampled()
	// Ticked takes note of a live tick that has just run.
	Ticked()
	// Corrected takes note of a replay: what it changed is to be reached gradually.
	Corrected()
	// Show writes display values into the world.
	Show(Frame)
}

// Actor is the looks of one entity.
type Actor interface {
	// Take adds news from the server. The entity is known to have had its last row until rested.
	Take(s Sample, rested float64)
	// Replaced takes note that all of its components have just been given the server's newest values.
	Replaced()
	// Cast puts it on the stage, or takes note that its components or their
	// sources have changed. The entry must hold simulation values.
	Cast(e *donburi.Entry, m *plan.Meta)
	// Shed takes note that a component is about to be removed, so that it can be shown until the time of that.
	Shed(c *plan.Component)
	// Notice follows what a replay has added to its entity, or removed.
	Notice()
	// Cut makes what this client's ticks move jump to its new place, rather than travel there.
	Cut()
	// Remove takes it off the stage. It keeps its samples.
	Remove()
	// Shows reports whether what it shows at a time includes a change at a tick, as far as it has heard of one.
	Shows(tick, at float64) bool
	// Recall is as for a [Past].
	Recall(p *plan.Part, tick float64, value unsafe.Pointer) bool
}

// Archive lets a server look back at what its clients were shown.
type Archive interface {
	// NewPast returns a past without samples.
	NewPast() Past
}

// Past is the samples of one entity, as far back as a rewind reaches.
type Past interface {
	// Add stores a copy of a sample that is newer than all others.
	Add(Sample)
	// Recall writes a part as it is shown at a time. It reports false if the entity did not have it yet.
	Recall(p *plan.Part, tick float64, value unsafe.Pointer) bool
}

package drive

import (
	"math"
	"unsafe"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/delta"
	"github.com/oyako-net/oyako/internal/plan"
	"github.com/oyako-net/oyako/internal/ring"
	"github.com/oyako-net/oyako/internal/schema"
)

// NewPredictor returns a predictor that runs ticks through run.
var NewPredictor func(site *plan.Site, env *schema.Env, run func(plan.Step)) Predictor

// Never is a tick before all others.
const Never = math.MinInt64

// Predictor runs a client's entities ahead of the server.
type Predictor interface {
	// Add starts predicting an entity. Born is the tick in which this client spawned it, or Never.
	Add(e *donburi.Entry, m *plan.Meta, born int64) Subject
	// Control starts recording a component.
	Control(e *donburi.Entry, m *plan.Meta, part *plan.Part) *Control

	// Begin starts an Update: it undoes what the game has written to predicted components, and takes
	// the presses and sums that it has written to inputs. Seen is the tick that the player had on screen.
	Begin(seen float64)
	// Tick runs the next tick. Lag is how many ticks behind it the player is looking.
	Tick(lag float64)
	// Skip moves on to a later tick without running those between. The next Reconcile makes up for them.
	Skip(to int64)
	// Now returns the last tick that has run.
	Now() int64
	// EnterShared gives shared systems each input just as the server will have it.
	EnterShared()
	// LeaveShared undoes EnterShared, or in a replay what shared systems wrote, as the server does.
	LeaveShared()
	// Reconcile checks what the server has confirmed, replays if it must, and reports whether it changed the world.
	Reconcile() (changed bool)
	// Repeat runs the last tick again, as a replay that no figure counts.
	Repeat()

	// Counts returns the times that the server has proved a prediction wrong, and the ticks run again.
	Counts() (corrections, replayed int64)
	// OnMistake sets who hears of each wrong prediction; nil is nobody.
	OnMistake(func(Mistake))
}

// Subject is one predicted entity.
type Subject interface {
	// Confirm gives the server's row for a tick.
	Confirm(tick int64, layout *plan.Layout, row delta.Row)
	// Settle says that the server's row is still the same at a later tick.
	Settle(tick int64)
	// Reconsider takes note that the entity's kind, owner or Touched has changed.
	Reconsider()
	// Drop stops predicting the entity, and leaves it as it is.
	Drop()

	// Parts returns the components that are predicted whenever the entity has them.
	Parts() []*plan.Part
	// Born returns what Add was given.
	Born() int64
	// ChangedAt returns the last tick in which the prediction changed.
	ChangedAt() int64

	// Hide takes away the components of a dormant entity, and Reveal brings them back.
	Hide()
	Reveal()
	// Hidden reports whether the entity is without its components.
	Hidden() bool
}

// LagSteps is how many steps an input's mark divides a tick into.
const LagSteps = 32

// Control is an input or ClientAuthoritative component that this client writes.
type Control struct {
	Part *plan.Part
	// Rows holds what each tick used. An input's mark is how far behind its player
	// was looking, in LagSteps; any other's counts teleports.
	Rows *ring.Ring
	// Last is the newest tick in Rows, and ChangedAt the last whose row was new.
	Last, ChangedAt int64
	// Warps counts the entity's teleports.
	Warps uint32
	// Dropped, once set, stops the recording.
	Dropped bool
}

// Mistake is a prediction that the server proved wrong.
type Mistake struct {
	Meta *plan.Meta
	// Tick is the one that was wrong, and Since the last that had been checked before it.
	Tick, Since int64
	// Part is nil if the entity was wrongly taken to have gone.
	Part *plan.Part
	// Predicted and Actual are its values, valid during the call, or nil where it was absent.
	Predicted, Actual unsafe.Pointer
	// Fields are those that were too far off, if there are both values. The list is valid during the call.
	Fields []*schema.Field
}

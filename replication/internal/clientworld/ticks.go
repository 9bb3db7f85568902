package clientworld

import (
	"slices"

	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/internal/systems/interp"
	"github.com/oyako-net/oyako/internal/systems/predict"
)

const (
	maxTouched   = 64  // entities that a client predicts by interaction at once
	touchSeconds = 2   // after which one that is still moving goes back to being interpolated
	sweepShare   = 256 // ticks in which every entity is looked at once, to undo writes from outside systems
)

// guard is what a client's ticks leave to be tidied.
type guard struct {
	inHand  []*replica
	touched []*replica // predicted because the player has interacted with them
	uncast  []*replica // spawned, and to be shown once they have their first values
	sweepAt int
	shown   float64 // the tick that the last frame showed
}

// Begin starts an Update: the game's writes since the last one are kept or undone.
func (m *World) Begin() {
	m.Stage.RestoreTicked()
	m.Predictor.Begin(m.shown)
}

// Settle draws the conclusions from what the newest snapshots have left out.
func (m *World) Settle(past float64) {
	settled := m.site.TickOf(m.Receiver.Settled())
	m.reckon(m.site.TickOf(m.Receiver.Newest), settled)
	m.expire(settled)
	for _, r := range m.predicted() {
		if !r.isLeaving {
			r.subject.ConfirmUnchanged(settled)
		}
	}
	m.touched = slices.DeleteFunc(m.touched, func(r *replica) bool { return !r.meta.Interacting || m.release(r, past) })
}

// release stops predicting a touched entity once what others are shown of it has caught up, and reports whether it did.
func (m *World) release(r *replica, past float64) bool {
	since, changedAt := past-float64(r.touchedAt), float64(r.subject.ChangedAt())
	shown := changedAt <= past && (r.actor == nil || r.actor.Shows(changedAt, past))
	if since < 0 || !shown && since < touchSeconds*float64(m.site.TickRate) {
		return false
	}
	r.meta.Interacting = false
	r.subject.Refresh()
	r.archetype = -1
	m.install(r, r.Shape)
	return true
}

// Interact implements plan.Driver.
func (m *World) Interact(meta *plan.Meta) {
	r := meta.State.(*replica)
	r.touchedAt = max(r.touchedAt, m.site.Pass.Tick)
	if meta.Interacting || r.Shape == nil || r.isLeaving || len(m.touched) == maxTouched {
		return
	}
	meta.Interacting, m.touched = true, append(m.touched, r)
	if r.subject == nil {
		m.predict(r, predict.Never)
	}
	r.subject.Refresh()
	r.subject.Confirm(max(r.tick, m.site.TickOf(m.Receiver.Settled())), &r.Shape.Layout, r.row)
	m.cast(r)
}

// Touch implements plan.Driver.
func (m *World) MarkAccessed(meta *plan.Meta) {
	if r, ok := meta.State.(*replica); ok && !r.inHand {
		r.inHand, m.inHand = true, append(m.inHand, r)
	}
}

// Teleport implements plan.Driver.
func (m *World) Teleport(meta *plan.Meta) {
	r := meta.State.(*replica)
	if r.actor != nil {
		r.actor.Teleport()
	}
	for _, w := range r.writes {
		if m.site.Pass.Mode != plan.Replay {
			w.control.Teleports++
		}
	}
}

// Recall implements plan.Driver.
func (m *World) Recall(meta *plan.Meta, p *plan.ComponentSpec, tick float64, value *schema.Value) bool {
	r := meta.State.(*replica)
	return r.actor != nil && r.actor.Recall(p, tick, value)
}

// EnterShared implements plan.Driver.
func (m *World) EnterShared() { m.Predictor.EnterShared() }

// LeaveShared implements plan.Driver.
func (m *World) LeaveShared() { m.Predictor.LeaveShared() }

// step runs one tick, live or again, and undoes what it should not have written.
func (m *World) step(step plan.Pass) {
	m.Stage.RestoreSampled()
	if m.site.Pass = step; !m.site.Paused {
		for _, r := range m.predicted() {
			m.simulate(r)
		}
	}
	m.Stage.SolveAttachments()
	m.site.RunSystems(step)
	for _, r := range m.inHand {
		r.inHand = false
		m.apply(r, false)
	}
	for _, e := range m.fleeting {
		m.site.World.Remove(e)
	}
	m.Stage.SolveAttachments()
	clear(m.inHand)
	m.inHand, m.fleeting = m.inHand[:0], m.fleeting[:0]
}

// simulate runs the step functions of an entity on the predicted timeline.
func (m *World) simulate(r *replica) {
	for _, p := range r.subject.Specs() {
		if p.Simulate != nil && !r.meta.PendingDespawn && r.entry.HasComponent(p.Type) {
			p.Simulate(p.ValueIn(r.entry), m.site.Seconds())
		}
	}
}

// Tick runs the next tick. Lag is how many ticks behind it the player is looking.
func (m *World) Tick(lag float64) {
	m.Predictor.Tick(lag)
	m.castSpawned()
	m.Stage.Ticked()
	for n := len(m.slots)/sweepShare + 1; n > 0 && len(m.slots) > 0; n-- {
		if m.sweepAt = (m.sweepAt + 1) % len(m.slots); m.slots[m.sweepAt].replica != nil {
			m.apply(m.slots[m.sweepAt].replica, false)
		}
	}
}

func (m *World) castSpawned() {
	for _, r := range m.uncast {
		if r.entry != nil {
			m.cast(r)
		}
	}
	clear(m.uncast)
	m.uncast = m.uncast[:0]
}

// Reconcile corrects what has been predicted wrongly.
func (m *World) Reconcile() { m.mend(m.Predictor.Reconcile()) }

// Repeat runs the last tick again, as after a correction.
func (m *World) Repeat() {
	m.Predictor.ReplayLastTick()
	m.mend(true)
}

func (m *World) mend(replayed bool) {
	for _, r := range m.predicted() {
		if replayed {
			m.apply(r, false)
		}
		if replayed && r.actor != nil {
			r.actor.Rebind()
		}
		// A teleport that this client foresaw has been shown already.
		if replayed && r.warped && r.actor != nil {
			r.actor.Teleport()
		}
		r.warped = false
	}
	if m.castSpawned(); replayed || m.overruled {
		m.Stage.Corrected()
	}
	m.overruled = false
}

// Show leaves in the world what is to be drawn.
func (m *World) Show(f interp.Frame) {
	m.shown = f.RenderTick
	for _, r := range m.predicted() {
		r.subject.Hide()
	}
	if m.Stage.Show(f); !m.Unpredicted {
		return
	}
	for _, r := range m.predicted() {
		for _, p := range r.subject.Specs() {
			if r.entry.HasComponent(p.Type) {
				m.Confirmed(r.meta, p, p.ValueIn(r.entry))
			}
		}
	}
}

// Confirmed implements plan.Driver.
func (m *World) Confirmed(meta *plan.Meta, p *plan.ComponentSpec, value *schema.Value) {
	if r := meta.State.(*replica); r.Shape != nil {
		if member := r.Shape.Find(p.Component); member != nil && member.Usage == plan.Received {
			member.Schema.Apply(&m.Env, value, member.RowIn(r.row))
		}
	}
}

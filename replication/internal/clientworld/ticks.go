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
func (m *Mirror) Begin() {
	m.Stage.RestoreTicked()
	m.Predictor.Begin(m.shown)
}

// Settle draws the conclusions from what the newest snapshots have left out.
func (m *Mirror) Settle(past float64) {
	settled := m.site.TickOf(m.Receiver.Settled())
	m.reckon(m.site.TickOf(m.Receiver.Newest), settled)
	m.expire(settled)
	for _, r := range m.predicted() {
		if !r.isLeaving {
			r.subject.Settle(settled)
		}
	}
	m.touched = slices.DeleteFunc(m.touched, func(r *replica) bool { return !r.meta.Touched || m.release(r, past) })
}

// release stops predicting a touched entity once what others are shown of it has caught up, and reports whether it did.
func (m *Mirror) release(r *replica, past float64) bool {
	since, changedAt := past-float64(r.touchedAt), float64(r.subject.ChangedAt())
	shown := changedAt <= past && (r.actor == nil || r.actor.Shows(changedAt, past))
	if since < 0 || !shown && since < touchSeconds*float64(m.site.TickRate) {
		return false
	}
	r.meta.Touched = false
	r.subject.Reconsider()
	r.archetype = -1
	m.install(r, r.Shape)
	return true
}

// Interact implements plan.Driver.
func (m *Mirror) Interact(meta *plan.Meta) {
	r := meta.Record.(*replica)
	r.touchedAt = max(r.touchedAt, m.site.Step.Tick)
	if meta.Touched || r.Shape == nil || r.isLeaving || len(m.touched) == maxTouched {
		return
	}
	meta.Touched, m.touched = true, append(m.touched, r)
	if r.subject == nil {
		m.predict(r, predict.Never)
	}
	r.subject.Reconsider()
	r.subject.Confirm(max(r.tick, m.site.TickOf(m.Receiver.Settled())), &r.Shape.Layout, r.row)
	m.cast(r)
}

// Touch implements plan.Driver.
func (m *Mirror) Touch(meta *plan.Meta) {
	if r, ok := meta.Record.(*replica); ok && !r.inHand {
		r.inHand, m.inHand = true, append(m.inHand, r)
	}
}

// Teleport implements plan.Driver.
func (m *Mirror) Teleport(meta *plan.Meta) {
	r := meta.Record.(*replica)
	if r.actor != nil {
		r.actor.Cut()
	}
	for _, w := range r.writes {
		if m.site.Step.Mode != plan.Replay {
			w.control.Warps++
		}
	}
}

// Recall implements plan.Driver.
func (m *Mirror) Recall(meta *plan.Meta, p *plan.Part, tick float64, value *schema.Value) bool {
	r := meta.Record.(*replica)
	return r.actor != nil && r.actor.Recall(p, tick, value)
}

// EnterShared implements plan.Driver.
func (m *Mirror) EnterShared() { m.Predictor.EnterShared() }

// LeaveShared implements plan.Driver.
func (m *Mirror) LeaveShared() { m.Predictor.LeaveShared() }

// step runs one tick, live or again, and undoes what it should not have written.
func (m *Mirror) step(step plan.Step) {
	m.Stage.RestoreSampled()
	if m.site.Step = step; !m.site.Paused {
		for _, r := range m.predicted() {
			m.simulate(r)
		}
	}
	m.Stage.Carry()
	m.site.Run(step)
	for _, r := range m.inHand {
		r.inHand = false
		m.apply(r, false)
	}
	for _, e := range m.fleeting {
		m.site.World.Remove(e)
	}
	m.Stage.Carry()
	clear(m.inHand)
	m.inHand, m.fleeting = m.inHand[:0], m.fleeting[:0]
}

// simulate runs the step functions of an entity on the predicted timeline.
func (m *Mirror) simulate(r *replica) {
	for _, p := range r.subject.Parts() {
		if p.Step != nil && !r.meta.Dormant && r.entry.HasComponent(p.Type) {
			p.Step(p.ValueIn(r.entry), m.site.Seconds())
		}
	}
}

// Tick runs the next tick. Lag is how many ticks behind it the player is looking.
func (m *Mirror) Tick(lag float64) {
	m.Predictor.Tick(lag)
	m.castSpawned()
	m.Stage.Ticked()
	for n := len(m.slots)/sweepShare + 1; n > 0 && len(m.slots) > 0; n-- {
		if m.sweepAt = (m.sweepAt + 1) % len(m.slots); m.slots[m.sweepAt].replica != nil {
			m.apply(m.slots[m.sweepAt].replica, false)
		}
	}
}

func (m *Mirror) castSpawned() {
	for _, r := range m.uncast {
		if r.entry != nil {
			m.cast(r)
		}
	}
	clear(m.uncast)
	m.uncast = m.uncast[:0]
}

// Reconcile corrects what has been predicted wrongly.
func (m *Mirror) Reconcile() { m.mend(m.Predictor.Reconcile()) }

// Repeat runs the last tick again, as after a correction.
func (m *Mirror) Repeat() {
	m.Predictor.Repeat()
	m.mend(true)
}

func (m *Mirror) mend(replayed bool) {
	for _, r := range m.predicted() {
		if replayed {
			m.apply(r, false)
		}
		if replayed && r.actor != nil {
			r.actor.Notice()
		}
		// A teleport that this client foresaw has been shown already.
		if replayed && r.warped && r.actor != nil {
			r.actor.Cut()
		}
		r.warped = false
	}
	if m.castSpawned(); replayed || m.overruled {
		m.Stage.Corrected()
	}
	m.overruled = false
}

// Show leaves in the world what is to be drawn.
func (m *Mirror) Show(f interp.Frame) {
	m.shown = f.Past
	for _, r := range m.predicted() {
		r.subject.Hide()
	}
	if m.Stage.Show(f); !m.Unpredicted {
		return
	}
	for _, r := range m.predicted() {
		for _, p := range r.subject.Parts() {
			if r.entry.HasComponent(p.Type) {
				m.Confirmed(r.meta, p, p.ValueIn(r.entry))
			}
		}
	}
}

// Confirmed implements plan.Driver.
func (m *Mirror) Confirmed(meta *plan.Meta, p *plan.Part, value *schema.Value) {
	if r := meta.Record.(*replica); r.Shape != nil {
		if member := r.Shape.Find(p.Component); member != nil && member.Use == plan.Shown {
			member.Schema.Apply(&m.Env, value, member.In(r.row))
		}
	}
}

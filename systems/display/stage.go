// Package display turns a client's simulation values into what is shown, and back.
//
// It is the machinery behind package systems, for package replication to drive.
// Games cannot use it, and it is no part of the stable API.
package display

import (
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/plan"
	"github.com/oyako-net/oyako/internal/schema"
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

// Stage shows the actors of one client.
type Stage struct {
	*Reader
	frame     Frame
	active    []*Actor // those whose looks may change in the next frame
	ticked    []*Actor // those with a component that this client's ticks move
	displaced []*Actor // those that hold a value from their timeline's past
}

// NewStage returns an empty stage.
func NewStage(p *plan.Plan, env *schema.Env) *Stage { return &Stage{Reader: NewReader(p, env)} }

// Actor is the looks of one entity. The zero value is ready to be given samples.
type Actor struct {
	Timeline
	spacing
	entry     *donburi.Entry // nil while it is off the stage
	meta      *plan.Meta
	archetype any
	poses     []*pose
	loaded    [2]uint32 // the serials of the samples that the poses' segments come from

	isActive, isTicked, isDisplaced bool // whether it is in the stage's lists
}

func (a *Actor) role() plan.Role {
	if a.meta.Mine() {
		return plan.Owner
	}
	return plan.Observer
}

// Take adds news from the server. The entity is known to have had its last row until rested.
func (s *Stage) Take(a *Actor, sample Sample, rested float64) {
	a.space(s, sample.Tick, rested)
	past := s.past(a)
	horizon := past
	if sample.Layout.Rewinds {
		horizon -= s.plan.Ticks(plan.MaxRewind)
	}
	if a.count == 0 || sample.Tick >= a.last().Tick {
		// If the timeline ran dry, the entity sets out from where it has been shown to wait.
		a.Add(sample, max(rested, past), horizon)
	} else {
		a.insert(sample, past)
	}
	s.wake(a)
}

func (s *Stage) wake(a *Actor) {
	if !a.isActive && a.entry != nil {
		a.isActive, s.active = true, append(s.active, a)
	}
}

// Cast puts an actor on the stage, or takes note that its components or their
// sources have changed. Its entry must hold simulation values.
func (s *Stage) Cast(a *Actor, e *donburi.Entry, m *plan.Meta) {
	a.entry, a.meta, a.archetype, a.loaded = e, m, e.Archetype(), [2]uint32{}
	a.poses = slices.DeleteFunc(a.poses, func(p *pose) bool { return !e.HasComponent(p.Type) || m.Kind.Parts[p.Index] != p.Part })
	for _, c := range e.Archetype().ComponentTypes() {
		component := s.plan.Lookup(c).Component
		if component == nil {
			continue
		}
		part := m.Kind.Parts[component.Index]
		if part.Latest || part.Authority == plan.Input || len(part.Whole.Fields()) == 0 {
			continue
		}
		i := slices.IndexFunc(a.poses, func(p *pose) bool { return p.Part == part })
		if i < 0 {
			i, a.poses = len(a.poses), append(a.poses, newPose(part))
		}
		a.poses[i].resting, a.poses[i].lanes = false, a.lanesOf(part)
		if a.poses[i].drawFrom(m.Runs(part), e); a.poses[i].ticked && !a.isTicked && len(part.Floats) > 0 {
			a.isTicked, s.ticked = true, append(s.ticked, a)
		}
	}
	s.wake(a)
}

// Remove takes an actor off the stage. It keeps its timeline.
func (a *Actor) Remove() { a.entry, a.poses = nil, nil }

// Cut makes what this client's ticks move jump to its new place, rather than travel there.
func (a *Actor) Cut() {
	for _, p := range a.poses {
		p.cut = p.ticked
	}
}

// Notice follows what a replay has added to an actor's entity, or removed.
func (s *Stage) Notice(a *Actor) { s.present(a) }

// present reports whether an actor is on the stage, and follows what the game has added or removed.
func (s *Stage) present(a *Actor) bool {
	if a.entry != nil && a.archetype != any(a.entry.Archetype()) {
		s.Cast(a, a.entry, a.meta)
	}
	return a.entry != nil
}

func (s *Stage) eachTicked(do func(*pose, *Actor)) {
	s.ticked = slices.DeleteFunc(s.ticked, func(a *Actor) bool {
		ticked := false
		if s.present(a) {
			for _, p := range a.poses {
				if p.ticked {
					ticked = true
					do(p, a)
				}
			}
		}
		a.isTicked = ticked
		return !ticked
	})
}

// RestoreTicked brings back the simulation values of what this client's ticks move.
func (s *Stage) RestoreTicked() { s.eachTicked((*pose).restore) }

// RestoreSampled brings back the server's newest values of everything else.
func (s *Stage) RestoreSampled() {
	for _, a := range s.displaced {
		if a.isDisplaced = false; s.present(a) {
			for _, p := range a.poses {
				s.replace(a, p)
			}
		}
	}
	clear(s.displaced)
	s.displaced = s.displaced[:0]
}

// Replaced takes note that all of an actor's components have just been given the server's newest values.
func (a *Actor) Replaced() {
	for _, p := range a.poses {
		p.displaced = p.displaced && p.ticked
	}
}

// replace gives a displaced pose's component its newest value.
func (s *Stage) replace(a *Actor, p *pose) {
	if !p.displaced {
		return
	}
	p.displaced = false
	if m := shown(a.last(), p.Component); m != nil {
		m.Schema.Apply(s.env, a.entry.Component(p.Type), m.In(a.last().Row))
	}
}

// Ticked takes note of a live tick that has just run.
func (s *Stage) Ticked() { s.eachTicked((*pose).step) }

// Corrected takes note of a replay: what it changed is to be reached gradually.
func (s *Stage) Corrected() { s.eachTicked((*pose).absorb) }

// Show writes display values into the world.
func (s *Stage) Show(f Frame) {
	s.frame = f
	s.active = slices.DeleteFunc(s.active, func(a *Actor) bool {
		a.isActive = s.present(a) && s.show(a)
		return !a.isActive
	})
}

// show reports whether the actor may look different in the next frame.
func (s *Stage) show(a *Actor) (active bool) {
	i, stale, ahead := 0, false, uint64(0)
	if a.pace(s); a.count > 0 {
		i = a.find(s.past(a))
		serials := [2]uint32{a.at(i).serial, a.at(min(i+1, a.count-1)).serial}
		stale, a.loaded, ahead = serials != a.loaded || a.moved, serials, a.differencesAfter(i)
		a.moved = false
	}
	for _, p := range a.poses {
		switch {
		case p.ticked:
			active = s.showTicked(a, p) || active
			continue
		case a.count == 0:
			continue
		case p.Follows:
			active = s.showFollowing(a, p) || active
		default:
			p.stale = p.stale || stale
			if still := ahead&p.lanes == 0; !still || !p.resting || a.news&p.lanes != 0 {
				active = s.showPast(a, p, i, still) || active
			}
		}
		if p.displaced && !a.isDisplaced {
			a.isDisplaced, s.displaced = true, append(s.displaced, a)
		}
	}
	a.news = 0
	return active
}

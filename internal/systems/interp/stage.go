// Package interp turns a client's simulation values into what is shown, and back.
package interp

import (
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/internal/systems/attach"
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

// Stage turns a client's simulation values into what is shown, and back.
type Stage struct {
	*Reader
	rides
	site      *plan.Site
	frame     Frame
	active    []*Actor // those whose looks may change in the next frame
	ticked    []*Actor // those with a component that this client's ticks move
	displaced []*Actor // those that hold a value from their timeline's past
	backdated []*Actor // those that hold its components
}

// NewStage returns an empty stage that resolves references through env.
func NewStage(site *plan.Site, env *schema.Env) *Stage {
	return &Stage{Reader: NewReader(site.Plan, env), rides: rides{carrier: attach.New(site), riders: map[*donburi.Entry]*Actor{}}, site: site}
}

// NewActor returns an actor that is off the stage, and ready to be given samples.
func (s *Stage) NewActor() *Actor { return &Actor{stage: s} }

// Actor holds the received samples of one entity, and writes its blended values into the world each frame.
type Actor struct {
	stage *Stage
	timeline
	spacing
	entry       *donburi.Entry // nil while it is off the stage
	meta        *plan.Meta
	archetype   any
	poses       []*pose
	loaded      [2]uint32 // the serials of the samples that the poses' segments come from
	reached     int       // the sample that this frame sets out from
	ahead       uint64    // what differs in the samples after that
	before, now progress  // of the last frame, and of this

	isActive, isTicked, isDisplaced bool // whether it is in the stage's lists
	intact                          bool // no pose has been displaced since all got their newest values
	outfit
}

func (a *Actor) role() plan.Role {
	if a.meta.Mine() {
		return plan.Owner
	}
	return plan.Observer
}

// Take adds news from the server. The entity is known to have had its last row until rested.
func (a *Actor) Take(news Sample, rested float64) {
	s := a.stage
	a.space(s, news.Tick, rested)
	past := s.past(a)
	horizon := past
	if news.Layout.Rewinds {
		horizon -= s.plan.Ticks(plan.MaxRewind)
	}
	if a.count == 0 || news.Tick >= a.last().Tick {
		// If the timeline ran dry, the entity sets out from where it has been shown to wait.
		a.add(sample{Sample: news}, max(rested, past), horizon)
	} else {
		a.insert(sample{Sample: news}, past)
	}
	s.wake(a)
}

func (s *Stage) wake(a *Actor) {
	if !a.isActive && a.entry != nil {
		a.isActive, s.active = true, append(s.active, a)
	}
}

// Cast puts it on the stage, or takes note that its components or their
// sources have changed. The entry must hold simulation values.
func (a *Actor) Cast(e *donburi.Entry, m *plan.Meta) {
	s := a.stage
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
		if a.poses[i].seated = attach.Seated(component, e.Archetype().ComponentTypes()); a.poses[i].seated {
			s.riders[e] = a
		}
		if a.poses[i].drawFrom(m.Runs(part), e); a.poses[i].ticked && !a.isTicked && len(part.Floats) > 0 {
			a.isTicked, s.ticked = true, append(s.ticked, a)
		}
	}
	s.wake(a)
}

// Remove takes it off the stage. It keeps its samples.
func (a *Actor) Remove() {
	delete(a.stage.riders, a.entry)
	a.entry, a.poses, a.outfit = nil, nil, outfit{}
}

// Cut makes what this client's ticks move jump to its new place, rather than travel there.
func (a *Actor) Cut() {
	for _, p := range a.poses {
		p.cut = p.ticked
	}
}

// Notice follows what a replay has added to its entity, or removed.
func (a *Actor) Notice() { a.present() }

// Recall is as for a [Past].
func (a *Actor) Recall(p *plan.Part, tick float64, value *schema.Value) bool {
	return a.stage.recall(&a.timeline, p, tick, value)
}

// present reports whether an actor is on the stage, and follows what the game has added or removed.
func (a *Actor) present() bool {
	if a.entry != nil && a.archetype != any(a.entry.Archetype()) {
		a.Cast(a.entry, a.meta)
	}
	return a.entry != nil
}

func (s *Stage) eachTicked(do func(*pose, *Actor)) {
	s.ticked = slices.DeleteFunc(s.ticked, func(a *Actor) bool {
		ticked := false
		if a.present() {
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

// RestoreTicked brings back the simulation values of what this client's ticks move, and each entity's newest set of components.
func (s *Stage) RestoreTicked() {
	s.update()
	s.eachTicked((*pose).restore)
}

// RestoreSampled brings back the server's newest values of everything else.
func (s *Stage) RestoreSampled() {
	for _, a := range s.displaced {
		if a.isDisplaced = false; !a.intact && a.present() {
			for _, p := range a.poses {
				s.replace(a, p)
			}
		}
	}
	clear(s.displaced)
	s.displaced = s.displaced[:0]
}

// Replaced takes note that all of its components have just been given the server's newest values.
func (a *Actor) Replaced() { a.intact = true }

// replace gives a displaced pose's component its newest value.
func (s *Stage) replace(a *Actor, p *pose) {
	if !p.displaced {
		return
	}
	p.displaced = false
	if m := shown(a.last(), p.Component); m != nil {
		m.Schema.Apply(s.env, p.ValueIn(a.entry), m.In(a.last().Row))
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
		a.isActive = a.present() && s.show(a)
		return !a.isActive
	})
	s.carrier.Walk(s.shownSeat, s.showRider)
}

// show reports whether the actor may look different in the next frame.
func (s *Stage) show(a *Actor) (active bool) {
	stale := false
	if a.pace(s); a.count > 0 {
		i := a.find(s.past(a))
		if a.at(i).Layout != a.last().Layout {
			s.backdate(a, a.at(i))
		}
		serials := [2]uint32{a.at(i).serial, a.at(min(i+1, a.count-1)).serial}
		stale, a.loaded, a.reached, a.ahead = serials != a.loaded || a.moved, serials, i, a.differencesAfter(i)
		a.moved, a.before, a.now = false, a.now, progress{serials[0], a.serial}
		if active = a.ahead == everything; !active {
			a.shed = nil
		}
	}
	for _, p := range a.poses {
		p.stale, p.resting = p.stale || stale, p.resting && a.news&p.lanes == 0
		if !p.seated && p.parent != donburi.Null {
			s.reseat(a, p, donburi.Null)
		}
		active = p.seated || s.showPose(a, p) || active
	}
	a.news = 0
	return active
}

func (s *Stage) showPose(a *Actor, p *pose) (active bool) {
	switch still := a.ahead&p.lanes == 0; {
	case p.ticked:
		return s.showTicked(a, p)
	case a.count == 0:
		return false
	case p.Follows:
		active = s.showFollowing(a, p)
	case !still || !p.resting:
		active = s.showPast(a, p, a.reached, still)
	}
	if p.displaced {
		s.displace(a)
	}
	return active
}

func (s *Stage) displace(a *Actor) {
	if a.intact = false; !a.isDisplaced {
		a.isDisplaced, s.displaced = true, append(s.displaced, a)
	}
}

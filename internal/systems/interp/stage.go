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
	// RenderTick is the tick at which interpolated components are shown.
	RenderTick float64
	// ServerTick is the tick that a snapshot arriving now would have.
	ServerTick float64
	// SettledTick is the newest tick at which an entity without news is known not to have changed.
	SettledTick float64
	// BudgetLimited says that the budget is cutting snapshots short.
	BudgetLimited bool
	// PredictedTick is the tick at which predicted components are shown.
	PredictedTick float64
	// Fraction is how much of the client's next tick has gone by.
	Fraction float64
	// Seconds is the time since the last frame.
	Seconds float64
}

// Interpolator turns a client's simulation values into what is shown, and back.
type Interpolator struct {
	*Sampler
	rides
	inst      *plan.Instance
	frame     Frame
	active    []*EntityInterp // those whose looks may change in the next frame
	ticked    []*EntityInterp // those with a component that this client's ticks move
	displaced []*EntityInterp // those that hold a value from their timeline's past
	backdated []*EntityInterp // those that hold its components
}

// New returns an empty stage that resolves references through env.
func New(inst *plan.Instance, env *schema.Env) *Interpolator {
	return &Interpolator{Sampler: NewSampler(inst.Plan, env), rides: rides{solver: attach.NewSolver(inst), riders: map[*donburi.Entry]*EntityInterp{}}, inst: inst}
}

// NewEntity returns an actor that is off the stage, and ready to be given samples.
func (s *Interpolator) NewEntity() *EntityInterp { return &EntityInterp{interpolator: s} }

// EntityInterp holds the received samples of one entity, and writes its blended values into the world each frame.
type EntityInterp struct {
	interpolator *Interpolator
	timeline
	spacing
	entry       *donburi.Entry // nil while it is off the stage
	meta        *plan.Meta
	archetype   any
	components  []*componentInterp
	loaded      [2]uint32 // the serials of the samples that the poses' segments come from
	reached     int       // the sample that this frame sets out from
	ahead       uint64    // what differs in the samples after that
	before, now progress  // of the last frame, and of this

	isActive, isTicked, isDisplaced bool // whether it is in the stage's lists
	intact                          bool // no pose has been displaced since all got their newest values
	pendingComponents
}

func (a *EntityInterp) role() plan.Role {
	if a.meta.Mine() {
		return plan.Owner
	}
	return plan.Observer
}

// AddSample adds news from the server. The entity is known to have had its last row until rested.
func (a *EntityInterp) AddSample(news Sample, rested float64) {
	s := a.interpolator
	a.space(s, news.Tick, rested)
	past := s.past(a)
	horizon := past
	if news.Layout.LagCompensated {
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

func (s *Interpolator) wake(a *EntityInterp) {
	if !a.isActive && a.entry != nil {
		a.isActive, s.active = true, append(s.active, a)
	}
}

// Bind puts it on the stage, or takes note that its components or their
// sources have changed. The entry must hold simulation values.
func (a *EntityInterp) Bind(e *donburi.Entry, m *plan.Meta) {
	s := a.interpolator
	a.entry, a.meta, a.archetype, a.loaded = e, m, e.Archetype(), [2]uint32{}
	a.components = slices.DeleteFunc(a.components, func(p *componentInterp) bool {
		return !e.HasComponent(p.Type) || m.Kind.Specs[p.Index] != p.ComponentSpec
	})
	for _, c := range e.Archetype().ComponentTypes() {
		component := s.plan.Lookup(c).Component
		if component == nil {
			continue
		}
		spec := m.Kind.Specs[component.Index]
		if spec.Latest || spec.Authority == plan.Input || len(spec.Lossless.Fields()) == 0 {
			continue
		}
		i := slices.IndexFunc(a.components, func(p *componentInterp) bool { return p.ComponentSpec == spec })
		if i < 0 {
			i, a.components = len(a.components), append(a.components, newPose(spec))
		}
		a.components[i].resting, a.components[i].lanes = false, a.lanesOf(spec)
		if a.components[i].seated = attach.HasSeatFor(component, e.Archetype().ComponentTypes()); a.components[i].seated {
			s.riders[e] = a
		}
		if a.components[i].drawFrom(m.RunsLocally(spec), e); a.components[i].ticked && !a.isTicked && len(spec.Floats) > 0 {
			a.isTicked, s.ticked = true, append(s.ticked, a)
		}
	}
	s.wake(a)
}

// Unbind takes it off the stage. It keeps its samples.
func (a *EntityInterp) Unbind() {
	delete(a.interpolator.riders, a.entry)
	a.entry, a.components, a.pendingComponents = nil, nil, pendingComponents{}
}

// Teleport makes what this client's ticks move jump to its new place, rather than travel there.
func (a *EntityInterp) Teleport() {
	for _, p := range a.components {
		p.cut = p.ticked
	}
}

// Rebind follows what a replay has added to its entity, or removed.
func (a *EntityInterp) Rebind() { a.present() }

// Recall is as for a [Past].
func (a *EntityInterp) Recall(p *plan.ComponentSpec, tick float64, value *schema.Value) bool {
	return a.interpolator.recall(&a.timeline, p, tick, value)
}

// present reports whether an actor is on the stage, and follows what the game has added or removed.
func (a *EntityInterp) present() bool {
	if a.entry != nil && a.archetype != any(a.entry.Archetype()) {
		a.Bind(a.entry, a.meta)
	}
	return a.entry != nil
}

func (s *Interpolator) eachTicked(do func(*componentInterp, *EntityInterp)) {
	s.ticked = slices.DeleteFunc(s.ticked, func(a *EntityInterp) bool {
		ticked := false
		if a.present() {
			for _, p := range a.components {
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
func (s *Interpolator) RestoreTicked() {
	s.update()
	s.eachTicked((*componentInterp).restore)
}

// RestoreSampled brings back the server's newest values of everything else.
func (s *Interpolator) RestoreSampled() {
	for _, a := range s.displaced {
		if a.isDisplaced = false; !a.intact && a.present() {
			for _, p := range a.components {
				s.replace(a, p)
			}
		}
	}
	clear(s.displaced)
	s.displaced = s.displaced[:0]
}

// MarkRestored takes note that all of its components have just been given the server's newest values.
func (a *EntityInterp) MarkRestored() { a.intact = true }

// replace gives a displaced pose's component its newest value.
func (s *Interpolator) replace(a *EntityInterp, p *componentInterp) {
	if !p.displaced {
		return
	}
	p.displaced = false
	if m := shown(a.last(), p.Component); m != nil {
		m.Schema.Apply(s.env, p.ValueIn(a.entry), m.RowIn(a.last().Row))
	}
}

// Ticked takes note of a live tick that has just run.
func (s *Interpolator) Ticked() { s.eachTicked((*componentInterp).step) }

// Corrected takes note of a replay: what it changed is to be reached gradually.
func (s *Interpolator) Corrected() { s.eachTicked((*componentInterp).absorb) }

// Show writes display values into the world.
func (s *Interpolator) Show(f Frame) {
	s.frame = f
	s.active = slices.DeleteFunc(s.active, func(a *EntityInterp) bool {
		a.isActive = a.present() && s.show(a)
		return !a.isActive
	})
	s.solver.Walk(s.shownSeat, s.showRider)
}

// show reports whether the actor may look different in the next frame.
func (s *Interpolator) show(a *EntityInterp) (active bool) {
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
	for _, p := range a.components {
		p.stale, p.resting = p.stale || stale, p.resting && a.news&p.lanes == 0
		if !p.seated && p.parent != donburi.Null {
			s.reseat(a, p, donburi.Null)
		}
		active = p.seated || s.showPose(a, p) || active
	}
	a.news = 0
	return active
}

func (s *Interpolator) showPose(a *EntityInterp, p *componentInterp) (active bool) {
	switch still := a.ahead&p.lanes == 0; {
	case p.ticked:
		return s.showTicked(a, p)
	case a.count == 0:
		return false
	case p.ShowsNewest:
		active = s.showFollowing(a, p)
	case !still || !p.resting:
		active = s.showPast(a, p, a.reached, still)
	}
	if p.displaced {
		s.displace(a)
	}
	return active
}

func (s *Interpolator) displace(a *EntityInterp) {
	if a.intact = false; !a.isDisplaced {
		a.isDisplaced, s.displaced = true, append(s.displaced, a)
	}
}

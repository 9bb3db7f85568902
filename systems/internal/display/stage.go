// Package display turns a client's simulation values into what is shown, and back.
// It fulfils a contract in package drive.
package display

import (
	"slices"
	"unsafe"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/drive"
	"github.com/oyako-net/oyako/internal/plan"
	"github.com/oyako-net/oyako/internal/schema"
	"github.com/oyako-net/oyako/systems/internal/attach"
)

// stage is a [drive.Stage].
type stage struct {
	*reader
	rides
	site      *plan.Site
	frame     drive.Frame
	active    []*actor // those whose looks may change in the next frame
	ticked    []*actor // those with a component that this client's ticks move
	displaced []*actor // those that hold a value from their timeline's past
	backdated []*actor // those that hold its components
}

// NewStage is [drive.NewStage].
func NewStage(site *plan.Site, env *schema.Env) drive.Stage {
	return &stage{reader: newReader(site.Plan, env), rides: rides{carrier: attach.New(site), riders: map[*donburi.Entry]*actor{}}, site: site}
}

func (s *stage) NewActor() drive.Actor { return &actor{stage: s} }

// actor is a [drive.Actor].
type actor struct {
	stage *stage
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

func (a *actor) role() plan.Role {
	if a.meta.Mine() {
		return plan.Owner
	}
	return plan.Observer
}

func (a *actor) Take(news drive.Sample, rested float64) {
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

func (s *stage) wake(a *actor) {
	if !a.isActive && a.entry != nil {
		a.isActive, s.active = true, append(s.active, a)
	}
}

func (a *actor) Cast(e *donburi.Entry, m *plan.Meta) {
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

func (a *actor) Remove() {
	delete(a.stage.riders, a.entry)
	a.entry, a.poses, a.outfit = nil, nil, outfit{}
}

func (a *actor) Cut() {
	for _, p := range a.poses {
		p.cut = p.ticked
	}
}

func (a *actor) Notice() { a.present() }

func (a *actor) Recall(p *plan.Part, tick float64, value unsafe.Pointer) bool {
	return a.stage.recall(&a.timeline, p, tick, value)
}

// present reports whether an actor is on the stage, and follows what the game has added or removed.
func (a *actor) present() bool {
	if a.entry != nil && a.archetype != any(a.entry.Archetype()) {
		a.Cast(a.entry, a.meta)
	}
	return a.entry != nil
}

func (s *stage) eachTicked(do func(*pose, *actor)) {
	s.ticked = slices.DeleteFunc(s.ticked, func(a *actor) bool {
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

func (s *stage) RestoreTicked() {
	s.update()
	s.eachTicked((*pose).restore)
}

func (s *stage) RestoreSampled() {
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

func (a *actor) Replaced() { a.intact = true }

// replace gives a displaced pose's component its newest value.
func (s *stage) replace(a *actor, p *pose) {
	if !p.displaced {
		return
	}
	p.displaced = false
	if m := shown(a.last(), p.Component); m != nil {
		m.Schema.Apply(s.env, a.entry.Component(p.Type), m.In(a.last().Row))
	}
}

func (s *stage) Ticked() { s.eachTicked((*pose).step) }

func (s *stage) Corrected() { s.eachTicked((*pose).absorb) }

func (s *stage) Show(f drive.Frame) {
	s.frame = f
	s.active = slices.DeleteFunc(s.active, func(a *actor) bool {
		a.isActive = a.present() && s.show(a)
		return !a.isActive
	})
	s.carrier.Walk(s.shownSeat, s.showRider)
}

// show reports whether the actor may look different in the next frame.
func (s *stage) show(a *actor) (active bool) {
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

func (s *stage) showPose(a *actor, p *pose) (active bool) {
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

func (s *stage) displace(a *actor) {
	if a.intact = false; !a.isDisplaced {
		a.isDisplaced, s.displaced = true, append(s.displaced, a)
	}
}

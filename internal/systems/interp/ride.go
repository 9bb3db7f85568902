package interp

import (
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/internal/systems/attach"
)

// A pose whose entity has a seat is shown after all others, since only then is it
// known whether the seat, as shown, names a parent, and where that is shown.

// rides is the stage's share of that.
type rides struct {
	solver *attach.Solver
	riders map[*donburi.Entry]*EntityInterp
	seats  attach.ConfirmedSeats
}

// ride is a pose's.
type ride struct {
	parent donburi.Entity // that the last frame derived it from, or null
	named  donburi.Entity // if it is itself a ticked seat, its parent at the last tick
	seated bool           // its entity has a seat for it
	warped bool           // a tick has teleported it since the last frame
}

// progress is the serials of the sample that a frame had reached, and of the newest.
type progress struct{ reached, newest uint32 }

func (s *Interpolator) rider(e *donburi.Entry, spec *plan.ComponentSpec) (*EntityInterp, *componentInterp) {
	if a := s.riders[e]; a != nil && a.present() {
		for _, p := range a.components {
			if p.ComponentSpec == spec {
				return a, p
			}
		}
	}
	return nil, nil
}

// SolveAttachments leaves a paused world as the server sent it, so that the two can be compared.
func (s *Interpolator) SolveAttachments() {
	if s.inst.Paused {
		return
	}
	s.solver.Walk(attach.InWorld, func(e *donburi.Entry, spec *plan.ComponentSpec, parent donburi.Entity) {
		if parent == donburi.Null {
			return
		}
		if a, p := s.rider(e, spec); p != nil && !p.ticked {
			p.displaced, p.resting = true, false
			s.displace(a)
		}
		if spec.OnApply != nil {
			spec.OnApply(e)
		}
	})
}

// shownSeat is the view by which a pose boards and leaves in its own time, past or present, whichever its seat is shown in.
func (s *Interpolator) shownSeat(e *donburi.Entry, seat, pose *plan.ComponentSpec) *schema.Value {
	value, m := seat.ValueIn(e), plan.MetaOf(e)
	timely := value
	switch {
	case s.inst.Paused:
		timely = s.seats.Of(seat.Component)
		seat.Reset(timely)
	case m == nil || m.RunsLocally(seat):
	case m.RunsLocally(pose) || pose.ShowsNewest || pose.Latest:
		timely = s.seats.Get(e, seat, pose)
	case seat.ShowsNewest || seat.Latest:
		if a := s.riders[e]; a != nil && a.count > 0 {
			if member := shown(a.at(a.reached), seat.Component); member != nil {
				timely = s.value(a.at(a.reached), member, 0)
			}
		}
	}
	if seat.Parent(timely) != seat.Parent(value) {
		return timely
	}
	return value
}

// showRider follows the derivation of a pose, if it has a parent.
func (s *Interpolator) showRider(e *donburi.Entry, spec *plan.ComponentSpec, parent donburi.Entity) {
	a, p := s.rider(e, spec)
	if p == nil {
		return
	}
	if s.reseat(a, p, parent); parent == donburi.Null {
		s.showPose(a, p)
		return
	}
	value := p.ValueIn(e)
	p.raw.read(p.Floats, value)
	p.fade(s.frame.Seconds)
	p.write(a, value)
	if p.shown.read(p.Floats, value); !p.ticked {
		s.displace(a)
	}
}

// reseat starts a fade if a pose's parent is not the last frame's.
func (s *Interpolator) reseat(a *EntityInterp, p *componentInterp, parent donburi.Entity) {
	if warped := s.warped(a, p); parent != p.parent {
		p.settle()
		p.parent, p.bridge, p.handed, p.resting = parent, p.seen && !warped, false, false
		if p.ticked {
			copy(p.from, p.to) // one of the two ticks may be from before the change
		}
	} else if parent != donburi.Null {
		p.bridge = false // it makes no difference where its own value comes from
	}
}

// warped reports whether a pose's own source has teleported since the last frame.
func (s *Interpolator) warped(a *EntityInterp, p *componentInterp) (warped bool) {
	if warped, p.warped = p.warped, false; p.ticked || a.count == 0 {
		return warped
	}
	reached, since := a.reached, a.before.reached
	if p.ShowsNewest {
		reached, since = a.count-1, a.before.newest
	}
	for i := reached; i >= 0 && a.at(i).serial > since; i-- {
		warped = warped || a.at(i).Teleported
	}
	return warped
}

// noticeParent keeps a ticked seat's floats from blending between two parents.
func (p *componentInterp) noticeParent(value *schema.Value) {
	if len(p.Attachments) > 0 && p.named != p.Parent(value) {
		p.named, p.cut = p.Parent(value), true
	}
}

// changesSeat reports whether a part jumps between two samples: a seat to another parent, or a pose into a seat.
func (r *Sampler) changesSeat(a, b *sample, p *plan.ComponentSpec) bool {
	parent := func(s *sample, seat *plan.Component) donburi.Entity {
		if m := shown(s, seat); m != nil && len(m.Attachments) > 0 {
			return m.Parent(r.value(s, m, 0))
		}
		return donburi.Null
	}
	for _, seat := range p.Seats {
		if next := parent(b, seat); next != donburi.Null && next != parent(a, seat) {
			return true
		}
	}
	return len(p.Attachments) > 0 && parent(a, p.Component) != parent(b, p.Component)
}

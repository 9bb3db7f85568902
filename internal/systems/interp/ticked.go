package interp

import (
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// What a client's own ticks move is shown between the last two of them, so
// that it is smooth at any frame rate.

// restore undoes showTicked. A float that the game has set since keeps that value.
func (p *componentInterp) restore(a *EntityInterp) {
	value := p.ValueIn(a.entry)
	for i, f := range p.Floats {
		was := p.to[i]
		if p.displaced {
			was = p.shown[i]
		}
		if now := f.Get(value); now == was || p.Authority == plan.Server || p.Simulate != nil {
			f.Set(value, p.to[i])
		} else {
			p.from[i], p.to[i], p.offset[i] = now, now, 0
		}
	}
	p.displaced = false
}

func (p *componentInterp) step(a *EntityInterp) {
	copy(p.from, p.to)
	p.to.read(p.Floats, p.ValueIn(a.entry))
	if p.noticeParent(p.ValueIn(a.entry)); p.cut || teleports(p.ComponentSpec, p.from, p.to) {
		copy(p.from, p.to)
		p.settle()
		p.warped = p.warped || p.cut && (p.seated || p.parent != donburi.Null)
		p.cut, p.seen = false, p.seen && !p.chases()
	}
}

// absorb moves both ticks by what a replay has changed, and the offset the other way.
func (p *componentInterp) absorb(a *EntityInterp) {
	p.raw.read(p.Floats, p.ValueIn(a.entry))
	if p.raw.distance(p.to) != 0 && p.seen && p.parent == donburi.Null {
		p.jump(p.to, p.raw)
	}
	p.from.addGap(p.Floats, p.raw, p.to)
	copy(p.to, p.raw)
	if p.noticeParent(p.ValueIn(a.entry)); p.cut {
		p.step(a)
	}
}

func (s *Interpolator) showTicked(a *EntityInterp, p *componentInterp) (active bool) {
	if len(p.Floats) == 0 {
		return false
	}
	p.raw.blend(p.ComponentSpec, p.from, p.to, s.frame.Fraction)
	for _, span := range p.Stepped {
		copy(p.raw.in(span), p.to.in(span))
	}
	if p.fade(s.frame.Seconds); p.chases() {
		for _, c := range p.Chases {
			s.chase(a, p, c)
		}
	}
	value := p.ValueIn(a.entry)
	p.write(a, value)
	p.constrain(a, value)
	p.shown.read(p.Floats, value) // as the component's type has rounded it
	return true
}

// chases reports whether a ticked pose is subject to Chase. What only its owner runs is not: it must answer at once.
func (p *componentInterp) chases() bool { return p.Simulate != nil && len(p.Chases) > 0 }

package display

import (
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/plan"
)

// What a client's own ticks move is shown between the last two of them, so
// that it is smooth at any frame rate.

// restore undoes showTicked. A float that the game has set since keeps that value.
func (p *pose) restore(a *actor) {
	value := a.entry.Component(p.Type)
	for i, f := range p.Floats {
		was := p.to[i]
		if p.displaced {
			was = p.shown[i]
		}
		if now := f.Get(value); now == was || p.Authority == plan.Server || p.Step != nil {
			f.Set(value, p.to[i])
		} else {
			p.from[i], p.to[i], p.offset[i] = now, now, 0
		}
	}
	p.displaced = false
}

func (p *pose) step(a *actor) {
	copy(p.from, p.to)
	p.to.read(p.Floats, a.entry.Component(p.Type))
	if p.noticeParent(a.entry.Component(p.Type)); p.cut || teleports(p.Part, p.from, p.to) {
		copy(p.from, p.to)
		p.settle()
		p.warped = p.warped || p.cut && (p.seated || p.parent != donburi.Null)
		p.cut, p.seen = false, p.seen && !p.chases()
	}
}

// absorb moves both ticks by what a replay has changed, and the offset the other way.
func (p *pose) absorb(a *actor) {
	p.raw.read(p.Floats, a.entry.Component(p.Type))
	if p.raw.distance(p.to) != 0 && p.seen && p.parent == donburi.Null {
		p.jump(p.to, p.raw)
	}
	p.from.addGap(p.Floats, p.raw, p.to)
	copy(p.to, p.raw)
	if p.noticeParent(a.entry.Component(p.Type)); p.cut {
		p.step(a)
	}
}

func (s *stage) showTicked(a *actor, p *pose) (active bool) {
	if len(p.Floats) == 0 {
		return false
	}
	p.raw.blend(p.Part, p.from, p.to, s.frame.Fraction)
	for _, span := range p.Stepped {
		copy(p.raw.in(span), p.to.in(span))
	}
	if p.fade(s.frame.Seconds); p.chases() {
		for _, c := range p.Chases {
			s.chase(a, p, c)
		}
	}
	value := a.entry.Component(p.Type)
	p.write(a, value)
	p.constrain(a, value)
	p.shown.read(p.Floats, value) // as the component's type has rounded it
	return true
}

// chases reports whether a ticked pose is subject to Chase. What only its owner runs is not: it must answer at once.
func (p *pose) chases() bool { return p.Step != nil && len(p.Chases) > 0 }

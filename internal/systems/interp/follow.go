package interp

import (
	"math"

	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// catchUp is the time, in seconds, in which a chase that has fallen behind aims to close its gap.
const catchUp = 0.5

// lead is the newest sample, as a pose that Follows runs on from it. The value is in the segment's from.
type lead struct {
	serial  uint32
	tick    float64
	resting bool    // it is not extrapolated: the entity has stopped, or news of it has
	speed   float64 // of the first chased position, between the last two samples that moved it
}

// showFollowing shows the newest sample, extrapolated, smoothed or chased.
func (s *Interpolator) showFollowing(a *EntityInterp, p *componentInterp) (active bool) {
	last := a.last()
	m := shown(last, p.Component)
	if m == nil {
		return false
	}
	next := lead{last.serial, last.Tick, s.rests(p, last), p.lead.speed}
	if s.aim(p, p.to); next != p.lead {
		s.takeLead(a, p, m, next)
	} else {
		copy(p.raw, p.to)
	}
	p.fade(s.frame.Seconds)
	for _, c := range p.Chases {
		s.chase(a, p, c)
	}
	if active = p.fading > 0 || !p.lead.resting || p.Constrain != nil; !active {
		copy(p.shown, p.raw)
		p.seen = true
		s.replace(a, p)
		return false
	}
	value := p.ValueIn(a.entry)
	p.write(a, value)
	p.constrain(a, value)
	return true
}

func (s *Interpolator) rests(p *componentInterp, last *sample) bool {
	limit := 0.0
	for _, m := range p.Motions {
		limit = max(limit, s.plan.Ticks(m.Limit))
	}
	// At its limit it waits as long again for news before it goes back.
	return limit == 0 || max(s.frame.SettledTick, last.until) > last.Tick || s.frame.ServerTick > last.Tick+2*limit
}

// aim sets out to where the lead puts the entity now.
func (s *Interpolator) aim(p *componentInterp, out vector) {
	copy(out, p.from)
	for _, m := range p.Motions {
		seconds := min((s.frame.ServerTick-p.lead.tick)/float64(s.plan.TickRate), m.Limit.Seconds())
		for i := m.Position.From; i < m.Position.To && !p.lead.resting; i++ {
			out[i] += p.vFrom[i] * seconds
		}
	}
}

// takeLead changes to another lead. The old one's aim is in to.
func (s *Interpolator) takeLead(a *EntityInterp, p *componentInterp, m *plan.Member, next lead) {
	last, old := a.last(), p.lead
	copy(p.raw, p.from)
	s.decode(last, m, p.from, p.vFrom)
	if len(p.Chases) > 0 && a.count > 1 && old.serial != 0 {
		at := p.Chases[0].Position
		ticks := last.Tick - old.tick
		if before := a.at(a.count - 2); before.serial == old.serial {
			ticks = last.Tick - before.until
		}
		if moved := p.from.in(at).distance(p.raw.in(at)); moved > 0 && ticks > 0 {
			next.speed = moved / ticks * float64(s.plan.TickRate)
		}
	}
	p.lead = next
	if s.aim(p, p.raw); old.serial != 0 {
		p.jump(p.to, p.raw)
	}
	for i := a.count - 1; i >= 0 && a.at(i).serial > old.serial; i-- {
		if a.at(i).Teleported {
			p.settle()
			p.seen = false
		}
	}
}

// chase replaces a position's offset with what is left of its gap after a frame's travel.
func (s *Interpolator) chase(a *EntityInterp, p *componentInterp, c plan.Chase) {
	offset := p.offset.in(c.Position)
	if clear(offset); p.seen {
		offset.addGap(p.Floats[c.Position.From:c.Position.To], p.shown.in(c.Position), p.raw.in(c.Position))
	}
	speed := p.lead.speed
	if c.Speed != nil {
		speed = math.Abs(float64(c.Speed(a.entry)))
	}
	gap := offset.length()
	if travel := max(speed, c.MinSpeed, gap/catchUp) * s.frame.Seconds; !(gap > travel) || p.tooFar() {
		clear(offset)
	} else {
		offset.scale(1 - travel/gap)
		p.fading = max(p.fading, math.SmallestNonzeroFloat64)
	}
}

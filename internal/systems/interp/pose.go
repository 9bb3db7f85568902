package interp

import (
	"cmp"
	"math"
	"time"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

const (
	defaultFade = 60 * time.Millisecond
	fadeLives   = 12 // half-lives after which what is left of a jump is dropped
)

// componentInterp is the looks of one component. What is shown is a raw value, which may
// jump, plus an offset that takes up each jump and then fades.
type componentInterp struct {
	// All that a frame reads of a resting pose comes first.
	*plan.ComponentSpec
	lanes uint64 // its own among a sample's differences
	ride

	ticked    bool // it comes from this client's last two ticks, in from and to, rather than the timeline
	discrete  bool // it has fields that are not floats
	stale     bool // the segment is to be loaded again
	loaded    bool // the segment is valid
	resting   bool // it shows its newest value, and needs no frames until that changes
	seen      bool // shown is
	displaced bool // the world may hold shown, not the simulation value
	bridge    bool // the source has changed, so the next frame starts from shown
	handed    bool // the bridge is between this client's ticks and the timeline
	cut       bool // the next tick is not blended with the last

	fading     float64 // seconds until the offset is dropped
	raw, shown vector
	segment

	offset vector
	linger float64       // the least half-life of this offset, in seconds
	lead   lead          // if it Follows
	known  *schema.Value // scratch, if it has a Constrain
}

func newPose(spec *plan.ComponentSpec) *componentInterp {
	p, n := &componentInterp{ComponentSpec: spec}, len(spec.Floats)
	space := p.resize(n, make(vector, 7*n))
	p.raw, p.offset, p.shown = space[:n], space[n:2*n], space[2*n:]
	for _, f := range spec.Lossless.Fields() {
		p.discrete = p.discrete || f.Class == schema.Discrete
	}
	if spec.Constrain != nil {
		p.known = spec.NewValue()
	}
	return p
}

func (p *componentInterp) drawFrom(ticks bool, e *donburi.Entry) {
	if ticks == p.ticked {
		return
	}
	// A game may write on from what it is shown of its own component, so that must be the true value at once.
	p.bridge = p.seen && (!ticks || p.Authority != plan.Client)
	p.ticked, p.handed, p.displaced, p.lead, p.linger = ticks, true, false, lead{}, 0
	p.decoded = decoded{}
	p.to.read(p.Floats, p.ValueIn(e))
	copy(p.from, p.to)
}

func (p *componentInterp) halfLife() float64 {
	return max(cmp.Or(p.Fade, defaultFade).Seconds(), p.linger)
}

// jump keeps what is shown in place while the raw value goes from one vector to another.
func (p *componentInterp) jump(from, to vector) {
	p.offset.addGap(p.Floats, from, to)
	p.fading = fadeLives * p.halfLife()
}

func (p *componentInterp) fade(seconds float64) {
	if p.bridge {
		p.bridge = false
		clear(p.offset)
		p.jump(p.shown, p.raw)
		seconds = 0
	}
	if p.fading <= 0 {
		return
	}
	p.offset.scale(math.Exp2(-seconds / p.halfLife()))
	for _, s := range p.Stepped {
		clear(p.offset.in(s))
	}
	if p.fading -= seconds; p.fading <= 0 || p.tooFar() {
		p.settle()
	}
}

func (p *componentInterp) tooFar() bool {
	for _, t := range p.Teleports {
		if p.offset.in(t.Position).length() > t.Distance {
			return true
		}
	}
	return false
}

func (p *componentInterp) settle() {
	clear(p.offset)
	p.fading, p.linger, p.bridge = 0, 0, false
}

// write puts the raw value and the offset into the world.
func (p *componentInterp) write(a *EntityInterp, value *schema.Value) {
	if p.fading <= 0 {
		copy(p.shown, p.raw)
	} else {
		p.compose()
	}
	p.shown.write(p.Floats, value, a.role())
	p.displaced, p.seen = true, true
}

func (p *componentInterp) compose() {
	for i, f := range p.Floats {
		p.shown[i] = p.raw[i] + p.offset[i]
		if f.Class == schema.Quaternion && f.Axis == 3 {
			p.shown[i-3 : i+1].normalize()
		}
	}
}

func (p *componentInterp) constrain(a *EntityInterp, value *schema.Value) {
	if p.Constrain == nil {
		return
	}
	known := p.from
	if p.ticked {
		known = p.to
	}
	p.Copy(p.known, value)
	known.write(p.Floats, p.known, a.role())
	p.Constrain(a.entry, p.known, value)
	p.shown.read(p.Floats, value)
}

// showPast shows the timeline, from sample i on.
func (s *Interpolator) showPast(a *EntityInterp, p *componentInterp, i int, still bool) (active bool) {
	if p.stale {
		p.loaded, p.stale = s.load(&p.segment, &a.timeline, i, p.ComponentSpec), false
	}
	if !p.loaded {
		return false
	}
	if p.bridge && p.handed {
		// What falls back from the present to the past must lose that time more slowly than it passes, or it turns round.
		p.linger = 0.8 * (s.frame.PredictedTick - s.frame.RenderTick) / float64(s.plan.TickRate)
	}
	fraction := s.evaluate(&p.segment, &a.timeline, p.ComponentSpec, s.past(a), p.raw)
	p.fade(s.frame.Seconds)
	if p.resting = still && p.fading <= 0 && p.Constrain == nil; p.resting {
		copy(p.shown, p.raw)
		p.seen = true
		s.replace(a, p)
		return false
	}
	value := p.ValueIn(a.entry)
	if p.discrete {
		p.startsAt.Schema.Apply(s.env, value, p.startsAt.RowIn(a.ring[p.start].Row))
	}
	p.write(a, value)
	s.blendOwn(&p.segment, &a.timeline, p.ComponentSpec, fraction, value)
	p.constrain(a, value)
	return true
}

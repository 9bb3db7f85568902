package interp

import (
	"math"
	"slices"

	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// Sampler works out what timelines hold between their samples. It belongs to one server or client.
type Sampler struct {
	plan     *plan.Plan
	env      *schema.Env
	scratch  [][2]*schema.Value // values, by component
	recalled segment
	result   vector
}

// NewSampler returns a reader that resolves references through env.
func NewSampler(p *plan.Plan, env *schema.Env) *Sampler {
	return &Sampler{plan: p, env: env, scratch: make([][2]*schema.Value, len(p.Components))}
}

// value decodes a sample's member into one of two scratch values.
func (r *Sampler) value(s *sample, m *plan.Member, which int) *schema.Value {
	value := &r.scratch[m.Index][which]
	if *value == nil {
		*value = m.NewValue()
	}
	m.Schema.Apply(r.env, *value, m.RowIn(s.Row))
	return *value
}

// shown returns a component's member in a sample, if the sample holds its value.
func shown(s *sample, c *plan.Component) *plan.Member {
	if m := s.Layout.Find(c); m != nil && m.Usage == plan.Received {
		return m
	}
	return nil
}

// segment is one component between two samples.
type segment struct {
	from, to         vector
	start, end       int // the samples' places in the timeline's ring; end only if it moves
	startsAt, endsAt *plan.Member
	moves            bool
	decoded

	layout   *plan.Layout // the last that it has met, with its member there and that one's lanes
	inLayout *plan.Member
	bits     uint64

	vFrom, vTo vector // velocities, where a Motion gives them
}

// decoded is the serials of the samples whose values a segment's vectors hold, or 0.
type decoded struct{ inFrom, likeFrom, inTo uint32 }

func (g *segment) resize(floats int, space vector) (rest vector) {
	for _, v := range [...]*vector{&g.from, &g.to, &g.vFrom, &g.vTo} {
		*v, space = space[:floats], space[floats:]
	}
	return space
}

// member is shown, with a memory of the last layout.
func (g *segment) member(s *sample, c *plan.Component) *plan.Member {
	if s.Layout != g.layout {
		g.layout, g.inLayout = s.Layout, shown(s, c)
		g.bits = lanesOf(g.inLayout)
	}
	return g.inLayout
}

// load sets g to a part from sample i on, and reports whether the timeline has the part from there.
func (r *Sampler) load(g *segment, t *timeline, i int, p *plan.ComponentSpec) bool {
	first := i
	for i < t.count && (g.member(t.at(i), p.Component) == nil || t.outdated(i, p)) {
		i++
	}
	if i == t.count {
		return false
	}
	a := t.at(i)
	g.start, g.startsAt, g.moves = (t.first+i)&(len(t.ring)-1), g.inLayout, false
	switch a.serial {
	case g.inFrom, g.likeFrom:
	case g.inTo:
		if copy(g.from, g.to); len(p.Motions) > 0 {
			copy(g.vFrom, g.vTo)
		}
	default:
		r.decode(a, g.startsAt, g.from, g.vFrom)
	}
	if g.decoded = (decoded{inFrom: a.serial}); i > first || i+1 == t.count || t.at(i+1).Teleported {
		return true
	}
	b := t.at(i + 1)
	if b.differs&g.bits == 0 {
		g.likeFrom = b.serial
		return true
	}
	g.end, g.endsAt = (g.start+1)&(len(t.ring)-1), g.member(b, p.Component)
	exact := b.differs != everything && g.bits != everything && len(b.Row.Lanes) <= 64
	if exact || g.endsAt != nil && !g.startsAt.RowIn(a.Row).Equal(g.endsAt.RowIn(b.Row)) {
		r.decode(b, g.endsAt, g.to, g.vTo)
		g.inTo, g.moves = b.serial, !teleports(p, g.from, g.to) && !r.changesSeat(a, b, p)
	}
	return true
}

func (r *Sampler) decode(s *sample, m *plan.Member, floats, velocity vector) {
	if len(floats) == 0 {
		return
	}
	value := r.value(s, m, 0)
	floats.read(m.Floats[:len(floats)], value)
	for _, motion := range m.Motions {
		clear(velocity.in(motion.Position))
		if motion.VelocityIn == m.Component {
			velocity.in(motion.Position).read(motion.Velocity, value)
		} else if other := shown(s, motion.VelocityIn); other != nil {
			velocity.in(motion.Position).read(motion.Velocity, r.value(s, other, 0))
		}
	}
}

// evaluate sets out to the segment's floats at a time, and returns how far along it that is.
func (r *Sampler) evaluate(g *segment, t *timeline, p *plan.ComponentSpec, tick float64, out vector) (fraction float64) {
	a := &t.ring[g.start]
	if !g.moves || tick <= a.until {
		copy(out, g.from)
		return 0
	}
	b := &t.ring[g.end]
	fraction = min((tick-a.until)/(b.Tick-a.until), 1)
	out.blend(p, g.from, g.to, fraction)
	seconds := (b.Tick - a.until) / float64(r.plan.TickRate)
	for _, motion := range p.Motions {
		for i := motion.Position.From; i < motion.Position.To; i++ {
			// A cubic Hermite curve, as its departure from the straight line.
			d := gap(p.Floats[i], g.to[i], g.from[i])
			out[i] += fraction * (1 - fraction) * ((1-fraction)*(g.vFrom[i]*seconds-d) - fraction*(g.vTo[i]*seconds-d))
		}
	}
	for i, f := range p.Floats {
		if f.Class == schema.Angle && math.Abs(out[i]) > f.Turn/2 {
			out[i] = math.Remainder(out[i], f.Turn)
		}
	}
	return fraction
}

// blendOwn runs the game's own interpolations on a value.
func (r *Sampler) blendOwn(g *segment, t *timeline, p *plan.ComponentSpec, fraction float64, value *schema.Value) {
	if len(p.Blends) == 0 || fraction == 0 {
		return
	}
	from, to := r.value(&t.ring[g.start], g.startsAt, 0), r.value(&t.ring[g.end], g.endsAt, 1)
	for _, blend := range p.Blends {
		blend(value, from, to, float32(fraction))
	}
}

// recall writes a part as a timeline shows it at a time. It reports false if the entity did not have it yet.
func (r *Sampler) recall(t *timeline, p *plan.ComponentSpec, tick float64, value *schema.Value) bool {
	g, n := &r.recalled, len(p.Floats)
	r.result = slices.Grow(r.result[:0], 5*n)[:5*n]
	g.decoded, g.layout = decoded{}, nil
	out := g.resize(n, r.result)
	if t.count == 0 || tick < t.at(0).Tick && t.at(0).serial == 1 || !r.load(g, t, t.find(tick), p) {
		return false
	}
	a := &t.ring[g.start]
	g.startsAt.Schema.Apply(r.env, value, g.startsAt.RowIn(a.Row))
	fraction := r.evaluate(g, t, p, tick, out)
	out.write(p.Floats, value, a.Layout.Role)
	r.blendOwn(g, t, p, fraction, value)
	return true
}

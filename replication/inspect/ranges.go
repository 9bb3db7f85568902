package inspect

import (
	"cmp"
	"math"
	"reflect"
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/codec"
	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// ranges follows the values in the world, where nothing has been clamped yet.
type ranges struct {
	fields []*extremes // by name
	byName map[string]*extremes
	gauges map[*plan.ComponentSpec][]gauge

	faults func() []codec.Fault
	before []codec.Fault // when the inspection started
}

type extremes struct {
	Range        // its counts are those that clients have told of
	written bool // by clients
	told    usage
}

// usage is what a client tells of a field. Its counts are new since the last time.
type usage struct {
	Field            string
	Min, Max         float64
	Numeric          bool
	Clamped, Invalid uint64
}

// gauge reads one number of a component.
type gauge struct {
	*schema.Field
	into *extremes
}

func newRanges(p *plan.Plan, faults func() []codec.Fault) *ranges {
	r := &ranges{byName: map[string]*extremes{}, gauges: map[*plan.ComponentSpec][]gauge{}, faults: faults, before: faults()}
	for _, kind := range p.Kinds {
		for _, spec := range kind.Specs {
			r.declare(spec)
		}
	}
	slices.SortFunc(r.fields, func(a, b *extremes) int { return cmp.Compare(a.Field, b.Field) })
	return r
}

func (r *ranges) declare(spec *plan.ComponentSpec) {
	if _, known := r.gauges[spec]; known {
		return
	}
	r.gauges[spec] = nil
	zero := spec.NewValue()
	for i := range spec.Lossless.Fields() {
		f := &spec.Lossless.Fields()[i]
		e := r.byName[f.Name]
		if e == nil {
			e = &extremes{Range: Range{Field: f.Name, Low: math.Inf(-1), High: math.Inf(1)}}
			r.byName[f.Name], r.fields = e, append(r.fields, e)
		}
		e.written = e.written || spec.FromOwner != nil
		if v := f.Value(zero); !f.HasReferences && (v.CanFloat() || v.CanInt() || v.CanUint()) {
			r.gauges[spec] = append(r.gauges[spec], gauge{f, e})
		}
	}
	for _, s := range []*schema.Schema{spec.ToObservers, spec.ToOwner, spec.FromOwner} {
		if s == nil {
			continue
		}
		for i, extent := range s.Extents() {
			e := r.byName[s.Fields()[i].Name]
			e.Low, e.High = max(e.Low, extent.Min), min(e.High, extent.Max)
		}
	}
}

func (g gauge) read(component *schema.Value) float64 {
	if g.Class != schema.Discrete {
		return g.Float(component, 0)
	}
	switch v := g.Value(component); {
	case v.CanFloat():
		return v.Float()
	case v.Kind() <= reflect.Int64:
		return float64(v.Int())
	default:
		return float64(v.Uint())
	}
}

func (e *extremes) include(v float64) {
	switch {
	case math.IsNaN(v) || math.IsInf(v, 0):
	case e.Numeric:
		e.Min, e.Max = min(e.Min, v), max(e.Max, v)
	default:
		e.Min, e.Max, e.Numeric = v, v, true
	}
}

func (r *ranges) sample(e *donburi.Entry, wanted func(*plan.ComponentSpec) bool) {
	for spec := range partsOf(e) {
		if gauges := r.gauges[spec]; len(gauges) > 0 && wanted(spec) {
			value := spec.ValueIn(e)
			for _, g := range gauges {
				g.into.include(g.read(value))
			}
		}
	}
}

func (r *ranges) sampleWorld(inst *plan.Instance) {
	for e := range replicated(inst.World) {
		r.sample(e, func(*plan.ComponentSpec) bool { return true })
	}
}

func (r *ranges) sampleWritten(e *donburi.Entry) {
	r.sample(e, func(p *plan.ComponentSpec) bool { return p.FromOwner != nil })
}

func (r *ranges) freeze() {
	last := r.faults()
	r.faults = func() []codec.Fault { return last }
}

// list returns the fields of which something is known.
func (r *ranges) list() (list []Range) {
	now := r.faults()
	for _, e := range r.fields {
		found, first, last := e.Range, faultOf(r.before, e.Field), faultOf(now, e.Field)
		found.Clamped += last.Clamped - first.Clamped
		found.Invalid += last.NotFinite + last.Refused - first.NotFinite - first.Refused
		if found.Numeric || found.Clamped > 0 || found.Invalid > 0 {
			list = append(list, found)
		}
	}
	return list
}

func faultOf(faults []codec.Fault, field string) codec.Fault {
	if i, ok := slices.BinarySearchFunc(faults, field, func(f codec.Fault, name string) int { return cmp.Compare(f.Field, name) }); ok {
		return faults[i]
	}
	return codec.Fault{}
}

// changes returns, for a client to tell, at most so many of the fields that it writes.
func (r *ranges) changes(most int) (changes []usage) {
	for _, found := range r.list() {
		e, now := r.byName[found.Field], usage{found.Field, found.Min, found.Max, found.Numeric, found.Clamped, found.Invalid}
		if e.written && now != e.told && len(changes) < most {
			change := now
			change.Clamped, change.Invalid = now.Clamped-e.told.Clamped, now.Invalid-e.told.Invalid
			changes, e.told = append(changes, change), now
		}
	}
	return changes
}

// merge takes in what a client tells. It is heard only about fields that clients write.
func (r *ranges) merge(changes []usage) {
	for _, u := range changes {
		if e := r.byName[u.Field]; e != nil && e.written {
			if e.Clamped, e.Invalid = e.Clamped+min(u.Clamped, math.MaxUint32), e.Invalid+min(u.Invalid, math.MaxUint32); u.Numeric {
				e.include(u.Min)
				e.include(u.Max)
			}
		}
	}
}

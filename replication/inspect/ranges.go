package inspect

import (
	"cmp"
	"maps"
	"math"
	"reflect"
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/codec"
	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// rangeTracker records the least and greatest value of each field. It reads the world, where nothing has been clamped yet.
type rangeTracker struct {
	byName  map[string]*fieldRange
	numeric map[*plan.ComponentSpec][]numericField

	faults        func() []codec.Fault // this side's own, sorted by field
	initialFaults []codec.Fault        // as of the start of the inspection
}

// fieldRange is what is known of one field.
type fieldRange struct {
	Range         // its counts are only those that clients have reported; list adds this side's
	clientWritten bool
	sent          rangeUpdate // on a client, what the server knows, with the counts as totals
}

// rangeUpdate is what a client reports of a field. Its counts are those since its last update.
type rangeUpdate struct {
	Field            string
	Min, Max         float64
	Numeric          bool
	Clamped, Invalid uint64
}

// numericField is a component's field that holds a number, and the range that its values go into.
type numericField struct {
	*schema.Field
	seen *fieldRange
}

func newRangeTracker(p *plan.Plan, faults func() []codec.Fault) *rangeTracker {
	r := &rangeTracker{byName: map[string]*fieldRange{}, numeric: map[*plan.ComponentSpec][]numericField{}, faults: faults, initialFaults: faults()}
	for _, kind := range p.Kinds {
		for _, spec := range kind.Specs {
			r.addSpec(spec)
		}
	}
	return r
}

func (r *rangeTracker) addSpec(spec *plan.ComponentSpec) {
	if _, known := r.numeric[spec]; known {
		return
	}
	r.numeric[spec] = nil
	zero := spec.NewValue()
	for i := range spec.Lossless.Fields() {
		f := &spec.Lossless.Fields()[i]
		field := r.byName[f.Name]
		if field == nil {
			field = &fieldRange{Range: Range{Field: f.Name, Low: math.Inf(-1), High: math.Inf(1)}}
			r.byName[f.Name] = field
		}
		field.clientWritten = field.clientWritten || spec.FromOwner != nil
		if v := f.Value(zero); !f.HasReferences && (v.CanFloat() || v.CanInt() || v.CanUint()) {
			r.numeric[spec] = append(r.numeric[spec], numericField{f, field})
		}
	}
	for _, s := range []*schema.Schema{spec.ToObservers, spec.ToOwner, spec.FromOwner} {
		if s == nil {
			continue
		}
		for i, extent := range s.Extents() {
			field := r.byName[s.Fields()[i].Name]
			field.Low, field.High = max(field.Low, extent.Min), min(field.High, extent.Max)
		}
	}
}

func (f numericField) read(component *schema.Value) float64 {
	if f.Class != schema.Discrete {
		return f.Float(component, 0)
	}
	switch v := f.Value(component); {
	case v.CanFloat():
		return v.Float()
	case v.Kind() <= reflect.Int64:
		return float64(v.Int())
	default:
		return float64(v.Uint())
	}
}

func (r *fieldRange) include(v float64) {
	switch {
	case math.IsNaN(v) || math.IsInf(v, 0):
	case r.Numeric:
		r.Min, r.Max = min(r.Min, v), max(r.Max, v)
	default:
		r.Min, r.Max, r.Numeric = v, v, true
	}
}

// sample adds an entity's present values to the ranges.
func (r *rangeTracker) sample(e *donburi.Entry, onlyClientWritten bool) {
	for spec := range specsOf(e) {
		if fields := r.numeric[spec]; len(fields) > 0 && (!onlyClientWritten || spec.FromOwner != nil) {
			value := spec.ValueIn(e)
			for _, f := range fields {
				f.seen.include(f.read(value))
			}
		}
	}
}

// freeze stops counting faults.
func (r *rangeTracker) freeze() {
	last := r.faults()
	r.faults = func() []codec.Fault { return last }
}

// list returns the fields of which something is known, sorted by name.
func (r *rangeTracker) list() (list []Range) {
	now := r.faults()
	for _, name := range slices.Sorted(maps.Keys(r.byName)) {
		found, first, last := r.byName[name].Range, faultOf(r.initialFaults, name), faultOf(now, name)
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

// takeUpdates returns up to limit of the client-written ranges that have changed, and marks them as sent.
func (r *rangeTracker) takeUpdates(limit int) (updates []rangeUpdate) {
	for _, found := range r.list() {
		field, now := r.byName[found.Field], rangeUpdate{found.Field, found.Min, found.Max, found.Numeric, found.Clamped, found.Invalid}
		if field.clientWritten && now != field.sent && len(updates) < limit {
			update := now
			update.Clamped, update.Invalid = now.Clamped-field.sent.Clamped, now.Invalid-field.sent.Invalid
			updates = append(updates, update)
			field.sent = now
		}
	}
	return updates
}

// merge adds a client's updates. It ignores those for fields that clients do not write.
func (r *rangeTracker) merge(updates []rangeUpdate) {
	for _, u := range updates {
		if field := r.byName[u.Field]; field != nil && field.clientWritten {
			field.Clamped += min(u.Clamped, math.MaxUint32)
			field.Invalid += min(u.Invalid, math.MaxUint32)
			if u.Numeric {
				field.include(u.Min)
				field.include(u.Max)
			}
		}
	}
}

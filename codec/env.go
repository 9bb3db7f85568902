package codec

import (
	"cmp"
	"maps"
	"slices"

	"github.com/oyako-net/oyako/internal/pack"
)

// Fault counts the values of one field that could not travel as they were. A
// value is counted each time that it is read, so a lasting one keeps counting.
type Fault struct {
	// Field is the field's full name.
	Field string
	// Clamped counts numbers beyond their range, and strings and bytes that were cut.
	Clamped uint64
	// NotFinite counts NaN and infinities.
	NotFinite uint64
	// Refused counts free-form values that were too long or failed to encode or decode.
	Refused uint64
}

// Env is what one goroutine lends to the schemas that it uses. The zero value is ready to use.
type Env struct {
	// ToWire and FromWire translate references.
	ToWire   func(local uint64) uint32
	FromWire func(wire uint32) uint64
	// OnFault, if set, hears of each field's first fault.
	OnFault func(field, problem string)

	faults  map[string]*Fault
	packer  pack.Packer
	scratch []byte
}

// Faults lists the fields that have had a fault, by name.
func (e *Env) Faults() []Fault {
	var list []Fault
	for f := range maps.Values(e.faults) {
		list = append(list, *f)
	}
	slices.SortFunc(list, func(a, b Fault) int { return cmp.Compare(a.Field, b.Field) })
	return list
}

func (e *Env) fault(field, problem string) *Fault {
	f := e.faults[field]
	if f == nil {
		if e.faults == nil {
			e.faults = map[string]*Fault{}
		}
		f = &Fault{Field: field}
		e.faults[field] = f
		if e.OnFault != nil {
			e.OnFault(field, problem)
		}
	}
	return f
}

func (e *Env) clamped(field string) {
	e.fault(field, "a value is out of range and was clamped; widen min, max or maxlen").Clamped++
}

func (e *Env) notFinite(field string) {
	e.fault(field, "a value is NaN or infinite").NotFinite++
}

func (e *Env) refused(field string, err error) {
	e.fault(field, "a value was refused: "+err.Error()).Refused++
}

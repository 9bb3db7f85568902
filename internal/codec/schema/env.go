package schema

import (
	"cmp"
	"log/slog"
	"slices"

	"github.com/oyako-net/oyako/internal/codec/pack"
)

// Env holds the callbacks, buffers and fault counts for converting values to and from rows.
// Each goroutine needs its own. The zero value is ready to use.
type Env struct {
	// ToWire and FromWire translate references to entities, between a world's own and network ids.
	ToWire   func(local uint64) uint32
	FromWire func(wire uint32) uint64
	// Packer is for the fields that are MessagePack. Between calls, the Env's holder may use it too.
	Packer pack.Packer

	log     *slog.Logger      // may be nil
	scratch []byte            // for AppendBinary
	faults  map[string]*Fault // by field name
}

// LogFaults has each field's first fault logged as a warning.
func (e *Env) LogFaults(log *slog.Logger) { e.log = log }

// Fault has the fields of codec.Fault, which says what they count.
type Fault = struct {
	Field                       string
	Clamped, NotFinite, Refused uint64
}

// fault returns a field's counts, for the caller to add to. The first time, it logs the problem.
func (e *Env) fault(field, problem string) *Fault {
	f := e.faults[field]
	if f == nil {
		if e.faults == nil {
			e.faults = map[string]*Fault{}
		}
		f = &Fault{Field: field}
		e.faults[field] = f
		if e.log != nil {
			e.log.Warn("a field cannot travel as it is", "field", field, "why", problem)
		}
	}
	return f
}

// Faults lists the fields that have had a fault, by name. F is codec.Fault.
func Faults[F ~Fault](e *Env) (list []F) {
	for _, f := range e.faults {
		list = append(list, F(*f))
	}
	slices.SortFunc(list, func(a, b F) int { return cmp.Compare(Fault(a).Field, Fault(b).Field) })
	return list
}

func countClamped(env *Env, field string) {
	env.fault(field, "a value is out of range and was clamped; widen min, max or maxlen").Clamped++
}

func countNotFinite(env *Env, field string) {
	env.fault(field, "a value is NaN or infinite").NotFinite++
}

func countRefused(env *Env, field string, err error) {
	env.fault(field, "a value was refused: "+err.Error()).Refused++
}

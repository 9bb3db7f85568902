package record

import (
	"fmt"
	"math"
	"reflect"
	"strings"

	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/record/format"
)

// fieldCodec converts between one field of this build's component and its recorded value. A quaternion has four.
type fieldCodec struct {
	format.Field // as the header describes it
	source       *schema.Field
	axis         int          // which float of a quaternion
	blob         *schema.Blob // nil for a number
}

// fieldCodecsOf lists the fields of a component that observers are sent.
func fieldCodecsOf(spec *plan.ComponentSpec) (fields []fieldCodec) {
	unrounded := spec.AnyClientRuns() // observers get these exactly, whatever their step
	for i := range spec.ToObservers.Fields() {
		source := &spec.ToObservers.Fields()[i]
		name := strings.TrimPrefix(strings.TrimPrefix(source.Name, spec.Name), ".")
		f := fieldCodec{Field: format.Field{Name: name, Type: recordedType(source)}, source: source}
		switch {
		case source.Class == schema.Quaternion:
			for axis := range 4 {
				f.axis, f.Name = axis, strings.TrimPrefix(name+axisName(source.Type, axis), ".")
				fields = append(fields, f)
			}
			continue
		case source.Blob != nil:
			f.blob = source.Blob.ForRecording()
		case source.Step > 0 && !unrounded:
			f.Type, f.Origin, f.Step, f.Turn = format.Grid, source.Origin, source.Step, source.Turn
		}
		fields = append(fields, f)
	}
	return fields
}

func axisName(quaternion reflect.Type, axis int) string {
	if quaternion.Kind() == reflect.Struct {
		return "." + quaternion.Field(axis).Name
	}
	return fmt.Sprintf("[%d]", axis)
}

// recordedType goes by the first word of a field's encoding.
func recordedType(f *schema.Field) format.Type {
	switch word, _, _ := strings.Cut(f.Encoding, " "); word {
	case "bool", "float32", "float64", "reference", "msgpack":
		return format.Type(word) // the format has the same names for these
	case "int", "int8", "int16", "int32", "int64":
		return format.Int
	case "uint", "uint8", "uint16", "uint32", "uint64":
		return format.Uint
	case "own":
		return format.Binary
	}
	return format.Bytes
}

// number returns the field's [format.Value.Number], from a component whose references have been turned into ids.
func (f *fieldCodec) number(component *schema.Value) int64 {
	switch f.Type {
	case format.Grid:
		return int64(math.Round((f.source.Float(component, 0) - f.Origin) / f.Step))
	case format.Float32:
		return int64(math.Float32bits(float32(f.source.Float(component, f.axis))))
	case format.Float64:
		return int64(math.Float64bits(f.source.Float(component, f.axis)))
	case format.Int:
		return f.source.Value(component).Int()
	case format.Bool:
		if f.source.Value(component).Bool() {
			return 1
		}
		return 0
	}
	return int64(f.source.Value(component).Uint())
}

// zero returns the value that stands for the field's zero, or for the nearest that its grid has.
func (f *fieldCodec) zero() format.Value {
	if f.Type == format.Grid {
		return format.Value{Number: int64(math.Round(-f.Origin / f.Step))}
	}
	return format.Value{}
}

// accepts reports whether the field can be set from a recorded value of a type. Numbers convert to one another.
func (f *fieldCodec) accepts(t format.Type) bool {
	quantity := func(t format.Type) bool { return t.IsNumber() && t != format.Reference }
	return f.Type == t || quantity(f.Type) && quantity(t)
}

// set stores a value that was recorded for the field from, whose type it accepts. One that does not decode changes nothing.
func (f *fieldCodec) set(env *schema.Env, component *schema.Value, from *format.Field, value format.Value) {
	switch v := f.source.Value(component); f.Type {
	case format.Grid, format.Float32, format.Float64:
		f.source.SetFloat(component, f.axis, from.Float(value))
	case format.Bool:
		v.SetBool(from.Float(value) != 0)
	case format.Int, format.Uint:
		setInteger(v, from, value)
	case format.Reference:
		v.SetUint(env.FromWire(uint32(value.Number)))
	default:
		f.blob.Set(env, component, value.Bytes)
	}
}

// setInteger stores the nearest value that v can hold.
func setInteger(v reflect.Value, from *format.Field, value format.Value) {
	n, x := value.Number, math.Round(from.Float(value)) // x gives the sign, which n lacks if it is the bits of a Uint
	if from.Type != format.Int && from.Type != format.Uint {
		const limit = 1<<63 - 1024 // the largest float64 that an int64 holds
		n = 0
		if !math.IsNaN(x) {
			n = int64(min(max(x, -limit), limit))
		}
	}
	switch maxUint := uint64(math.MaxUint64) >> (64 - v.Type().Bits()); {
	case x < 0 && v.CanUint():
		v.SetUint(0)
	case x < 0:
		v.SetInt(max(n, ^int64(maxUint/2)))
	case v.CanUint():
		v.SetUint(min(uint64(n), maxUint))
	default:
		v.SetInt(int64(min(uint64(n), maxUint/2)))
	}
}

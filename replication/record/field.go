package record

import (
	"encoding"
	"fmt"
	"math"
	"reflect"
	"strings"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/codec/pack"
	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/record/format"
)

// fieldCodec converts between one field of this build's component and its recorded value. A quaternion has four.
type fieldCodec struct {
	format.Field // as the header describes it
	source       *schema.Field
	axis         int        // which float of a quaternion
	packed       *pack.Type // nil unless the type is MessagePack
}

var referenceType = reflect.TypeFor[donburi.Entity]()

// fieldCodecsOf lists the fields of a component that observers are sent.
func fieldCodecsOf(spec *plan.ComponentSpec) (fields []fieldCodec) {
	unrounded := spec.Interactive || spec.Simulate != nil // observers get these exactly, whatever their step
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
		case f.Type == format.MessagePack:
			packed, _ := pack.Compile(source.Type, referenceType) // the game's declaration has been checked
			f.packed = packed.Lenient()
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

func recordedType(f *schema.Field) format.Type {
	switch method, _, _ := strings.Cut(f.Encoding, " "); {
	case method == "msgpack", method == "float32", method == "float64":
		return format.Type(method) // the format has the same names for these
	case method == "own":
		return format.Binary
	case f.Type == referenceType:
		return format.Reference
	case f.Type.Kind() == reflect.Bool:
		return format.Bool
	case reflect.Zero(f.Type).CanInt():
		return format.Int
	case reflect.Zero(f.Type).CanUint():
		return format.Uint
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

// bytes encodes a field that is not a number. It returns old, the last frame's
// value, if that is the same, and as on the wire also if the field fails to encode.
func (f *fieldCodec) bytes(component *schema.Value, old string, packer *pack.Packer, toWire func(uint64) uint32) string {
	var data []byte
	var err error
	switch v := f.source.Value(component); {
	case f.Type == format.MessagePack:
		data, err = packer.Marshal(f.packed, v.Addr(), toWire)
	case f.Type == format.Binary:
		if appender, ok := v.Addr().Interface().(encoding.BinaryAppender); ok {
			data, err = appender.AppendBinary(nil)
		} else {
			data, err = v.Addr().Interface().(encoding.BinaryMarshaler).MarshalBinary()
		}
	case v.Kind() == reflect.String:
		return v.String()
	default:
		data = v.Bytes()
	}
	if err != nil || string(data) == old {
		return old
	}
	return string(data)
}

// accepts reports whether the field can be set from a recorded value of a type. Numbers convert to one another.
func (f *fieldCodec) accepts(t format.Type) bool {
	quantity := func(t format.Type) bool { return t.IsNumber() && t != format.Reference }
	return f.Type == t || quantity(f.Type) && quantity(t)
}

// set stores a value that was recorded for the field from, whose type it accepts. One that does not decode changes nothing.
func (f *fieldCodec) set(component *schema.Value, from *format.Field, value format.Value, packer *pack.Packer, fromWire func(uint32) uint64) {
	switch v := f.source.Value(component); f.Type {
	case format.Grid, format.Float32, format.Float64:
		f.source.SetFloat(component, f.axis, from.Float(value))
	case format.Bool:
		v.SetBool(from.Float(value) != 0)
	case format.Int, format.Uint:
		setInteger(v, from, value)
	case format.Reference:
		v.SetUint(fromWire(uint32(value.Number)))
	case format.Bytes:
		setBytes(v, value.Bytes)
	case format.Binary:
		defer func() { _ = recover() }() // the game's own decoder may not expect a hostile file
		if fresh := reflect.New(v.Type()); fresh.Interface().(encoding.BinaryUnmarshaler).UnmarshalBinary([]byte(value.Bytes)) == nil {
			v.Set(fresh.Elem())
		}
	case format.MessagePack:
		if fresh := reflect.New(v.Type()); packer.Unmarshal(f.packed, []byte(value.Bytes), fresh, fromWire) == nil {
			v.Set(fresh.Elem())
		}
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

func setBytes(v reflect.Value, data string) {
	switch v.Kind() {
	case reflect.String:
		v.SetString(data)
	case reflect.Slice:
		v.SetBytes(append([]byte(nil), data...))
	default:
		clear(v.Bytes()[copy(v.Bytes(), data):])
	}
}

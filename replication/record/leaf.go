package record

import (
	"encoding"
	"math"
	"reflect"
	"strings"
	"unsafe"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/codec/pack"
	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/record/format"
)

// leaf is a field of this build's component, and how it is recorded.
type leaf struct {
	format.Field
	source *schema.Field
	axis   int        // of a quaternion
	packed *pack.Type // if its type is MessagePack
}

var referenceType = reflect.TypeFor[donburi.Entity]()

// observed reports whether observers are sent a part.
func observed(p *plan.ComponentSpec) bool { return plan.Observer.Receives(p.Audience) }

// leavesOf lists what observers are sent of a part.
func leavesOf(p *plan.ComponentSpec) (leaves []leaf) {
	sample, exact := p.NewValue(), p.Interactive || p.Simulate != nil
	for i := range p.ToObservers.Fields() {
		f := &p.ToObservers.Fields()[i]
		l := leaf{Field: format.Field{Name: strings.TrimPrefix(strings.TrimPrefix(f.Name, p.Name), ".")}, source: f}
		t := f.Value(sample).Type()
		switch l.Type = typeOf(f, t); {
		case f.Class == schema.Quaternion:
			for axis, name := range axesOf(t) {
				leaves = append(leaves, leaf{Field: format.Field{Name: strings.TrimPrefix(l.Name+name, "."), Type: l.Type}, source: f, axis: axis})
			}
			continue
		case l.Type == format.MessagePack:
			packed, _ := pack.Inspect(t, referenceType) // the game's declaration has been checked
			l.packed = packed.Lasting()
		case f.Step > 0 && !exact:
			l.Type, l.Origin, l.Step, l.Turn = format.Grid, f.Origin, f.Step, f.Turn
		}
		leaves = append(leaves, l)
	}
	return leaves
}

func axesOf(quaternion reflect.Type) [4]string {
	names := [4]string{"[0]", "[1]", "[2]", "[3]"}
	for i := 0; i < len(names) && quaternion.Kind() == reflect.Struct; i++ {
		names[i] = "." + quaternion.Field(i).Name
	}
	return names
}

func typeOf(f *schema.Field, t reflect.Type) format.Type {
	switch word, _, _ := strings.Cut(f.Encoding, " "); {
	case word == "msgpack":
		return format.MessagePack
	case word == "own":
		return format.Binary
	case word == "float32":
		return format.Float32
	case word == "float64":
		return format.Float64
	case t == referenceType:
		return format.Reference
	case t.Kind() == reflect.Bool:
		return format.Bool
	case reflect.Zero(t).CanInt():
		return format.Int
	case reflect.Zero(t).CanUint():
		return format.Uint
	}
	return format.Bytes
}

// number reads the leaf from a component in which a reference is an id.
func (l *leaf) number(component *schema.Value) int64 {
	switch l.Type {
	case format.Grid:
		return int64(math.Round((l.source.Float(component, 0) - l.Origin) / l.Step))
	case format.Float32:
		return int64(math.Float32bits(float32(l.source.Float(component, l.axis))))
	case format.Float64:
		return int64(math.Float64bits(l.source.Float(component, l.axis)))
	case format.Int:
		return l.source.Value(component).Int()
	case format.Bool:
		if l.source.Value(component).Bool() {
			return 1
		}
		return 0
	}
	return int64(l.source.Value(component).Uint())
}

// bytes encodes a leaf that is no number. The result is valid until the packer or the component is used again.
func (l *leaf) bytes(component *schema.Value, packer *pack.Packer, idOf func(uint64) uint32) ([]byte, error) {
	switch v := l.source.Value(component); {
	case l.Type == format.MessagePack:
		return packer.Marshal(l.packed, v.Addr(), idOf)
	case l.Type == format.Binary:
		if appender, ok := v.Addr().Interface().(encoding.BinaryAppender); ok {
			return appender.AppendBinary(nil)
		}
		return v.Addr().Interface().(encoding.BinaryMarshaler).MarshalBinary()
	case v.Kind() == reflect.String:
		return unsafe.Slice(unsafe.StringData(v.String()), v.Len()), nil
	default:
		return v.Bytes(), nil
	}
}

// takes reports whether the leaf can be given a value of a type.
func (l *leaf) takes(t format.Type) bool {
	quantity := func(t format.Type) bool { return t.IsNumber() && t != format.Reference }
	return l.Type == t || quantity(l.Type) && quantity(t)
}

// set gives the leaf a value that was recorded for a field whose type it takes. One that does not decode changes nothing.
func (l *leaf) set(component *schema.Value, from *format.Field, value format.Value, packer *pack.Packer, entityOf func(uint32) uint64) {
	switch v := l.source.Value(component); l.Type {
	case format.Grid, format.Float32, format.Float64:
		l.source.SetFloat(component, l.axis, from.Float(value))
	case format.Bool:
		v.SetBool(from.Float(value) != 0)
	case format.Int, format.Uint:
		setInteger(v, from, value)
	case format.Reference:
		v.SetUint(entityOf(uint32(value.Number)))
	case format.Bytes:
		setBytes(v, value.Bytes)
	case format.Binary:
		defer func() { _ = recover() }() // the game's own decoder may not expect a hostile file
		if fresh := reflect.New(v.Type()); fresh.Interface().(encoding.BinaryUnmarshaler).UnmarshalBinary([]byte(value.Bytes)) == nil {
			v.Set(fresh.Elem())
		}
	case format.MessagePack:
		if fresh := reflect.New(v.Type()); packer.Unmarshal(l.packed, []byte(value.Bytes), fresh, entityOf) == nil {
			v.Set(fresh.Elem())
		}
	}
}

// setInteger stores the nearest value that v can hold.
func setInteger(v reflect.Value, from *format.Field, value format.Value) {
	n, x := value.Number, math.Round(from.Float(value))
	if from.Type != format.Int && from.Type != format.Uint {
		const edge = 1<<63 - 1024 // the largest float64 that an int64 holds
		if n = 0; !math.IsNaN(x) {
			n = int64(min(max(x, -edge), edge))
		}
	}
	switch top := uint64(math.MaxUint64) >> (64 - v.Type().Bits()); {
	case x < 0 && v.CanUint():
		v.SetUint(0)
	case x < 0:
		v.SetInt(max(n, ^int64(top/2)))
	case v.CanUint():
		v.SetUint(min(uint64(n), top))
	default:
		v.SetInt(int64(min(uint64(n), top/2)))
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

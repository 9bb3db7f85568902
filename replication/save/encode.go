package save

import (
	"encoding"
	"encoding/binary"
	"fmt"
	"math"
	"reflect"

	"github.com/oyako-net/oyako/internal/codec/pack"
	"github.com/oyako-net/oyako/internal/codec/schema"
)

var errTooDeep = fmt.Errorf(`its values lie more than %d deep, or point to each other; tag the field save:"-"`, maxDepth)

// encoder writes values. After an error it writes no more.
type encoder struct {
	data   []byte
	err    error
	packer pack.Packer
}

func (e *encoder) writeUint(n uint64) { e.data = binary.AppendUvarint(e.data, n) }

func (e *encoder) writeBytes(data []byte) {
	e.writeUint(uint64(len(data)))
	e.data = append(e.data, data...)
}

// write writes a value, which lies inside so many others.
func (e *encoder) write(t *goType, value *schema.Value, depth int) {
	if depth > maxDepth {
		e.err = errTooDeep
	}
	if e.err != nil {
		return
	}
	switch t.form {
	case boolForm:
		e.data = append(e.data, *schema.As[uint8](value))
	case intForm:
		shift := 64 - 8*t.Size()
		e.data = binary.AppendVarint(e.data, int64(loadBits(value, t.Size())<<shift)>>shift)
	case uintForm, entityForm, netIDForm:
		e.writeUint(loadBits(value, t.Size()))
	case float32Form:
		e.data = binary.LittleEndian.AppendUint32(e.data, math.Float32bits(*schema.As[float32](value)))
	case float64Form:
		e.data = binary.LittleEndian.AppendUint64(e.data, math.Float64bits(*schema.As[float64](value)))
	case stringForm:
		e.writeUint(uint64(len(*schema.As[string](value))))
		e.data = append(e.data, *schema.As[string](value)...)
	case structForm:
		e.writeStruct(t, value, depth)
	case binaryForm, anyForm:
		e.writeMarshalled(t, value.Reflect(t.Type).Addr())
	default:
		e.writeContainer(t, value.Reflect(t.Type), depth)
	}
}

// loadBits returns an integer of so many bytes, without its sign.
func loadBits(value *schema.Value, size uintptr) uint64 {
	switch size {
	case 1:
		return uint64(*schema.As[uint8](value))
	case 2:
		return uint64(*schema.As[uint16](value))
	case 4:
		return uint64(*schema.As[uint32](value))
	default:
		return *schema.As[uint64](value)
	}
}

func (e *encoder) writeStruct(t *goType, value *schema.Value, depth int) {
	if len(t.fields) == 0 {
		e.data = append(e.data, 0) // every value takes a byte, so that a file's size bounds the time to read it
	}
	for _, f := range t.fields {
		e.write(f.goType, value.At(f.offset), depth+1)
	}
}

func (e *encoder) writeMarshalled(t *goType, pointer reflect.Value) {
	var data []byte
	if t.form == anyForm {
		data, e.err = e.packer.Marshal(anyType, reflect.ValueOf(schema.As[any](schema.ValueAt(pointer.Elem()))), nil)
	} else {
		data, e.err = pointer.Interface().(encoding.BinaryMarshaler).MarshalBinary()
	}
	e.writeBytes(data)
}

// writeContainer writes 0 for nil, and otherwise one more than the count of elements, and those.
func (e *encoder) writeContainer(t *goType, v reflect.Value, depth int) {
	switch {
	case v.Kind() != reflect.Array && v.IsNil():
		e.writeUint(0)
	case t.form == optionalForm:
		e.writeUint(1)
		e.write(t.elem, schema.ValueAt(v.Elem()), depth+1)
	case t.form == bytesForm:
		e.writeUint(uint64(v.Len()) + 1)
		e.data = append(e.data, v.Bytes()...)
	case t.form == listForm:
		e.writeUint(uint64(v.Len()) + 1)
		for i := range v.Len() {
			e.write(t.elem, schema.ValueAt(v.Index(i)), depth+1)
		}
	default:
		e.writeUint(uint64(v.Len()) + 1)
		key, element := reflect.New(t.key.Type).Elem(), reflect.New(t.elem.Type).Elem()
		for entries := v.MapRange(); entries.Next(); {
			key.SetIterKey(entries)
			element.SetIterValue(entries)
			e.write(t.key, schema.ValueAt(key), depth+1)
			e.write(t.elem, schema.ValueAt(element), depth+1)
		}
	}
}

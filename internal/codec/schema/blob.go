package schema

import (
	"encoding"
	"fmt"
	"reflect"
	"slices"
	"unicode/utf8"

	"github.com/oyako-net/oyako/internal/codec/pack"
)

// blobFormat is how a field that is not a number becomes a string of bytes.
type blobFormat uint8

const (
	text blobFormat = iota
	byteSlice
	byteArray
	ownEncoding
	freeForm
)

func (f blobFormat) String() string {
	return [...]string{"string", "bytes", "byte array", "own encoding", "msgpack"}[f]
}

func (c *compiler) blobFormat(t reflect.Type, tg tag) (blobFormat, bool) {
	switch kind := t.Kind(); {
	case tg.msgpack:
		return freeForm, true
	case encodesItself(t) && (tg.precision == (precision{}) || !showsNumbers(t)):
		return ownEncoding, true
	case kind == reflect.String:
		return text, true
	case kind == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		return byteSlice, true
	case kind == reflect.Array && t.Elem().Kind() == reflect.Uint8:
		return byteArray, t.Len() > shortByteArray && tg.precision == (precision{})
	default:
		return freeForm, kind == reflect.Slice || kind == reflect.Map
	}
}

// showsNumbers reports whether a precision could apply to t, in place of its own encoding.
func showsNumbers(t reflect.Type) bool {
	if t.Kind() == reflect.Struct {
		return slices.ContainsFunc(reflect.VisibleFields(t), reflect.StructField.IsExported)
	}
	return t.Kind() == reflect.Array || t.Kind() >= reflect.Int && t.Kind() <= reflect.Float64
}

func encodesItself(t reflect.Type) bool {
	p := reflect.PointerTo(t)
	return p.Implements(reflect.TypeFor[encoding.BinaryUnmarshaler]()) &&
		(p.Implements(reflect.TypeFor[encoding.BinaryMarshaler]()) || p.Implements(reflect.TypeFor[encoding.BinaryAppender]()))
}

// blob is a field that travels as a string of bytes.
type blob struct {
	name   string
	format blobFormat
	typ    reflect.Type
	offset uintptr
	limit  int
	packed *pack.Type // for freeForm
}

// capture returns the field's bytes. It returns last itself where that is still
// right, so that an unchanged field allocates nothing.
func (b *blob) capture(env *Env, value *Value, last string) string {
	if b.format == text {
		return b.cut(env, *fieldAt[string](value, b.offset))
	}
	data, err := b.bytes(env, value)
	if len(data) > b.limit && b.format == byteSlice {
		countClamped(env, b.name)
		data = data[:b.limit]
	} else if len(data) > b.limit {
		err = fmt.Errorf("its %d bytes are more than maxlen=%d", len(data), b.limit)
	}
	if err != nil {
		countRefused(env, b.name, err)
		return last
	}
	if string(data) == last {
		return last
	}
	return string(data)
}

// cut shortens s to the limit without splitting a character.
func (b *blob) cut(env *Env, s string) string {
	if len(s) <= b.limit {
		return s
	}
	countClamped(env, b.name)
	n := b.limit
	for n > max(0, b.limit-utf8.UTFMax+1) && !utf8.RuneStart(s[n]) {
		n--
	}
	return s[:n]
}

// bytes encodes the field. The result is valid until env is used again.
func (b *blob) bytes(env *Env, value *Value) (data []byte, err error) {
	switch b.format {
	case byteSlice:
		return *fieldAt[[]byte](value, b.offset), nil
	case byteArray:
		return value.At(b.offset).bytes(b.limit), nil
	}
	field := value.At(b.offset).Reflect(b.typ).Addr()
	if b.format == freeForm {
		return env.Packer.Marshal(b.packed, field, env.ToWire)
	}
	if appender, ok := field.Interface().(encoding.BinaryAppender); ok {
		env.Scratch, err = appender.AppendBinary(env.Scratch[:0])
		return env.Scratch, err
	}
	return field.Interface().(encoding.BinaryMarshaler).MarshalBinary()
}

// apply sets the field. Slices and maps are replaced, never written into, as the game may share them.
func (b *blob) apply(env *Env, value *Value, data string) {
	if b.format == text {
		*fieldAt[string](value, b.offset) = data
		return
	}
	// An equal encoding of references may hide that one of them has since come or gone.
	if b.format != freeForm || !b.packed.HasReferences() {
		if held, err := b.bytes(env, value); err == nil && string(held) == data {
			return
		}
	}
	switch b.format {
	case byteSlice:
		*fieldAt[[]byte](value, b.offset) = append([]byte(nil), data...)
	case byteArray:
		field := value.At(b.offset).bytes(b.limit)
		clear(field[copy(field, data):])
	default:
		fresh := reflect.New(b.typ)
		if err := b.decode(env, fresh, data); err != nil {
			countRefused(env, b.name, err)
			return
		}
		value.At(b.offset).Reflect(b.typ).Set(fresh.Elem())
	}
}

func (b *blob) decode(env *Env, into reflect.Value, data string) (err error) {
	if b.format == freeForm {
		if data == "" {
			return nil // the sender has had no value that it could encode
		}
		return env.Packer.Unmarshal(b.packed, []byte(data), into, env.FromWire)
	}
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("UnmarshalBinary panicked: %v", r)
		}
	}()
	return into.Interface().(encoding.BinaryUnmarshaler).UnmarshalBinary([]byte(data))
}

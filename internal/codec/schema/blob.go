package schema

import (
	"cmp"
	"encoding"
	"fmt"
	"math"
	"reflect"
	"slices"
	"unicode/utf8"

	"github.com/oyako-net/oyako/internal/codec/pack"
)

// blobFormat is how a field that is not a number becomes a string of bytes. Its text is part of Field.Encoding.
type blobFormat string

const (
	stringBlob    blobFormat = "string"
	byteSliceBlob blobFormat = "bytes"
	byteArrayBlob blobFormat = "byte array"
	marshalerBlob blobFormat = "own encoding" // by the type's MarshalBinary or AppendBinary
	msgpackBlob   blobFormat = "msgpack"
)

// Sizes in bytes.
const (
	maxBlobLimit       = 16 << 20 // the largest maxlen
	defaultBlobLimit   = 1 << 20
	untrustedBlobLimit = 16 << 10 // the default under Options.Untrusted
	maxLaneByteArray   = 16       // an array of up to this many bytes travels as numbers
)

// blobFormatOf returns the format for a type and its tag, and whether it is a blob at all.
func blobFormatOf(t reflect.Type, tg tag) (blobFormat, bool) {
	switch kind := t.Kind(); {
	case tg.msgpack:
		return msgpackBlob, true
	case hasBinaryEncoding(t) && (tg.precision == (precision{}) || !acceptsPrecision(t)):
		return marshalerBlob, true
	case kind == reflect.String:
		return stringBlob, true
	case kind == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		return byteSliceBlob, true
	case kind == reflect.Array && t.Elem().Kind() == reflect.Uint8:
		return byteArrayBlob, t.Len() > maxLaneByteArray && tg.precision == (precision{})
	case kind == reflect.Array && isTooLongForLanes(t):
		return msgpackBlob, tg.precision == (precision{})
	default:
		return msgpackBlob, kind == reflect.Slice || kind == reflect.Map
	}
}

// isTooLongForLanes reports whether an array has more numbers than any type may. Arrays of bytes inside it are blobs of their own.
func isTooLongForLanes(t reflect.Type) bool { return leastLanes(t) > maxLanes }

// leastLanes returns how many lanes a type takes at least, whatever its tags.
func leastLanes(t reflect.Type) (lanes int) {
	switch kind := t.Kind(); {
	case hasBinaryEncoding(t), kind == reflect.Array && t.Elem().Kind() == reflect.Uint8 && t.Len() > maxLaneByteArray:
	case kind == reflect.Array:
		return t.Len() * leastLanes(t.Elem())
	case kind == reflect.Struct:
		for f := range t.Fields() {
			if f.IsExported() && f.Tag.Get("net") == "" {
				lanes += leastLanes(f.Type)
			}
		}
	case kind <= reflect.Float64:
		return 1
	}
	return lanes
}

// acceptsPrecision reports whether a precision could apply to t, in place of its own encoding.
func acceptsPrecision(t reflect.Type) bool {
	if t.Kind() == reflect.Struct {
		return slices.ContainsFunc(reflect.VisibleFields(t), reflect.StructField.IsExported)
	}
	return t.Kind() == reflect.Array || t.Kind() >= reflect.Int && t.Kind() <= reflect.Float64
}

func hasBinaryEncoding(t reflect.Type) bool {
	p := reflect.PointerTo(t)
	return p.Implements(reflect.TypeFor[encoding.BinaryUnmarshaler]()) &&
		(p.Implements(reflect.TypeFor[encoding.BinaryMarshaler]()) || p.Implements(reflect.TypeFor[encoding.BinaryAppender]()))
}

// Blob converts a field that travels as a string of bytes.
type Blob struct {
	name   string
	format blobFormat
	typ    reflect.Type
	offset uintptr
	limit  int        // in bytes
	packed *pack.Type // for msgpackBlob

	copyable bool // it is a collection that can be compared with a copy, without being encoded
}

func (c *compiler) addBlob(at location, format blobFormat, t tag) error {
	b := &Blob{name: at.name, typ: at.typ, offset: at.offset, format: format, limit: cmp.Or(t.maxLen, defaultBlobLimit)}
	switch {
	case format == byteArrayBlob:
		b.limit = at.typ.Len()
	case at.typ.Kind() == reflect.Array && t.maxLen == 0 && isTooLongForLanes(at.typ):
		b.limit = int(min(3*pack.SizeOf(at.typ), maxBlobLimit)) // a number takes at most twice its size, and a struct adds a header
	case c.Untrusted && t.maxLen == 0:
		b.limit = untrustedBlobLimit
	}
	encoding := string(format)
	if format == msgpackBlob {
		packed, err := pack.Compile(at.typ, c.Reference)
		if err != nil {
			return err
		}
		packed.Finite = c.Untrusted
		b.packed = packed
		b.copyable = packed.HasSelfContainedElements()
		encoding += " " + packed.String()
	}
	t.summed = false
	if f := c.addField(at, t, fmt.Sprintf("%s maxlen=%d", encoding, b.limit)); f != nil {
		c.schema.blobs = append(c.schema.blobs, b)
		c.schema.blobLimits = append(c.schema.blobLimits, b.limit)
		f.Blob, f.HasReferences = b, b.hasReferences()
	}
	return nil
}

func (b *Blob) hasReferences() bool { return b.packed != nil && b.packed.HasReferences() }

// ForRecording returns a copy that has no maxlen, and whose MessagePack is [pack.Type.Lenient].
func (b Blob) ForRecording() *Blob {
	if b.format != byteArrayBlob {
		b.limit = math.MaxInt
	}
	if b.packed != nil {
		b.packed = b.packed.Lenient()
	}
	return &b
}

// Capture returns the field's bytes. It returns last, the previous result, if the field is unchanged,
// which allocates nothing, and also if the field cannot be encoded.
func (b *Blob) Capture(env *Env, value *Value, last string) string {
	if b.format == stringBlob {
		return b.truncate(env, *fieldAt[string](value, b.offset))
	}
	data, err := b.encode(env, value)
	if len(data) > b.limit && b.format == byteSliceBlob {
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

// truncate shortens s to the limit without splitting a character.
func (b *Blob) truncate(env *Env, s string) string {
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

// encode returns the bytes of any field but a string. The result is valid until env is used again.
func (b *Blob) encode(env *Env, value *Value) (data []byte, err error) {
	switch b.format {
	case byteSliceBlob:
		return *fieldAt[[]byte](value, b.offset), nil
	case byteArrayBlob:
		return value.At(b.offset).bytes(b.limit), nil
	}
	return b.marshal(env, value.At(b.offset).Reflect(b.typ).Addr())
}

// marshal encodes a field whose type may have an encoder of its own. A panic in that is an error, as it is in decode.
func (b *Blob) marshal(env *Env, field reflect.Value) (data []byte, err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("its encoder panicked: %v", r)
		}
	}()
	if b.format == msgpackBlob {
		return env.Packer.Marshal(b.packed, field, env.ToWire)
	}
	if appender, ok := field.Interface().(encoding.BinaryAppender); ok {
		env.scratch, err = appender.AppendBinary(env.scratch[:0])
		return env.scratch, err
	}
	return field.Interface().(encoding.BinaryMarshaler).MarshalBinary()
}

// apply is Set for what has been received. It skips a field that has this value already.
func (b *Blob) apply(env *Env, value *Value, data string) {
	if b.format == msgpackBlob && data == "" {
		value.At(b.offset).Reflect(b.typ).SetZero() // the sender has had no value that it could encode
		return
	}
	// With references, equal bytes do not show an equal value: an entity may have come or gone since.
	if b.format == stringBlob || b.hasReferences() || !b.equals(env, value, data) {
		b.Set(env, value, data)
	}
}

// equals reports whether the field encodes to some bytes.
func (b *Blob) equals(env *Env, value *Value, data string) bool {
	if b.format == stringBlob {
		return *fieldAt[string](value, b.offset) == data
	}
	current, err := b.encode(env, value)
	return err == nil && string(current) == data
}

// Set undoes Capture, unless data does not decode. Slices and maps are replaced, never written into, as the game may share them.
func (b *Blob) Set(env *Env, value *Value, data string) {
	switch b.format {
	case stringBlob:
		*fieldAt[string](value, b.offset) = data
	case byteSliceBlob:
		*fieldAt[[]byte](value, b.offset) = append([]byte(nil), data...)
	case byteArrayBlob:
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

func (b *Blob) decode(env *Env, into reflect.Value, data string) (err error) {
	if b.format == msgpackBlob {
		return env.Packer.Unmarshal(b.packed, []byte(data), into, env.FromWire)
	}
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("UnmarshalBinary panicked: %v", r)
		}
	}()
	return into.Interface().(encoding.BinaryUnmarshaler).UnmarshalBinary([]byte(data))
}

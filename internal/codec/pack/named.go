package pack

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

// FieldError is a mistake inside a value of a Named type.
type FieldError struct {
	// Path is like "Killer.Name", without the indices of arrays or the keys of maps.
	Path string
	Err  error
}

func (e *FieldError) Error() string { return e.Path + ": " + e.Err.Error() }

func (e *FieldError) Unwrap() error { return e.Err }

// Within says that err, which may be nil, lies inside the field of a name.
func Within(name string, err error) error {
	if inner, ok := errors.AsType[*FieldError](err); ok {
		return &FieldError{name + "." + inner.Path, inner.Err}
	} else if err != nil {
		return &FieldError{name, err}
	}
	return nil
}

func nameOf(f reflect.StructField) string {
	name, _, _ := strings.Cut(f.Tag.Get("msgpack"), ",")
	return cmp.Or(name, f.Name)
}

func (p *Packer) encodeFields(n *node, v reflect.Value, depth int) error {
	err := p.encoder.EncodeMapLen(len(n.fields))
	for i := 0; i < len(n.fields) && err == nil; i++ {
		_ = p.encoder.EncodeString(n.fields[i].name)
		err = p.encode(n.fields[i].node, v.Field(n.fields[i].index), depth+1)
	}
	return err
}

// decodeNamed checks what the library would convert or let pass.
func (p *Packer) decodeNamed(n *node, v reflect.Value) error {
	code, err := p.decoder.PeekCode()
	got, want := sortOf(code), n.sort()
	switch kind := v.Kind(); {
	case err != nil:
		return err
	case want == "", got == "nil" && (kind == reflect.Slice || kind == reflect.Map):
	case n.isKey && got == "a string" && want == "a number": // the only keys that JavaScript's objects have
		return p.decodeNumber(n, v)
	case got != want:
		return fmt.Errorf("it must be %s, not %s", want, got)
	case want == "a number":
		return p.decodeNumber(n, v)
	case kind == reflect.Struct:
		return p.decodeFields(n, v)
	}
	if err = p.decodeCompact(n, v); err == errMalformed && v.Kind() == reflect.Array { //nolint:errorlint // not one from further in
		return fmt.Errorf("its length must be %d", v.Len())
	}
	return err
}

// sortOf names the sort of value that a byte starts.
func sortOf(code byte) string {
	switch {
	case code == msgpcode.Nil:
		return "nil"
	case code == msgpcode.True, code == msgpcode.False:
		return "a bool"
	case msgpcode.IsFixedNum(code), code >= msgpcode.Float && code <= msgpcode.Int64:
		return "a number"
	case msgpcode.IsBin(code):
		return "bytes"
	case msgpcode.IsString(code):
		return "a string"
	case msgpcode.IsFixedArray(code), code == msgpcode.Array16, code == msgpcode.Array32:
		return "an array"
	case msgpcode.IsFixedMap(code), code == msgpcode.Map16, code == msgpcode.Map32:
		return "a map"
	}
	return "an extension"
}

// sort returns the sortOf a node's values, or "" if they may be of several.
func (n *node) sort() string {
	switch kind := n.typ.Kind(); {
	case n.form == byLibrary, n.form == asAny, kind == reflect.Pointer:
		return ""
	case n.form == asBytes:
		return "bytes"
	case kind == reflect.Bool:
		return "a bool"
	case kind == reflect.String:
		return "a string"
	case kind == reflect.Array, kind == reflect.Slice:
		return "an array"
	case kind == reflect.Struct, kind == reflect.Map:
		return "a map"
	}
	return "a number"
}

// decodeNumber takes a number in any form that holds it, since some languages have only one sort.
func (p *Packer) decodeNumber(n *node, v reflect.Value) error {
	number, err := p.decoder.DecodeInterfaceLoose()
	if digits, ok := number.(string); ok {
		if number, err = strconv.ParseInt(digits, 10, 64); err != nil {
			err = fmt.Errorf("the key %.64q must be a whole number", digits)
		}
	}
	if err != nil {
		return err
	}
	got := reflect.ValueOf(number)
	f := got.Convert(reflect.TypeFor[float64]()).Float()
	fit := f == math.Trunc(f)
	switch {
	case f-f != 0:
		return errNotFinite
	case v.CanFloat():
		fit = !v.OverflowFloat(f)
		v.SetFloat(f)
	case n.form == asRef:
		if fit = fit && f >= 0 && f <= math.MaxUint32; !fit {
			return fmt.Errorf("%v is not an entity's id", number)
		}
		v.SetUint(p.fromWire(uint32(f)))
	case v.CanInt():
		i := got.Convert(reflect.TypeFor[int64]()).Int()
		fit = fit && float64(i) == f && (!got.CanFloat() || f < 1<<63) && !v.OverflowInt(i)
		v.SetInt(i)
	default:
		u := got.Convert(reflect.TypeFor[uint64]()).Uint()
		fit = fit && f >= 0 && (!got.CanFloat() || f < 1<<64) && !v.OverflowUint(u)
		v.SetUint(u)
	}
	if !fit {
		return fmt.Errorf("%v does not fit the type %s", number, v.Kind())
	}
	return nil
}

func (p *Packer) decodeFields(n *node, v reflect.Value) error {
	count, err := p.mapLen()
	for ; count > 0 && err == nil; count-- {
		var name string
		if name, err = p.decoder.DecodeString(); err != nil {
			return errors.New("its keys must be strings")
		}
		i := slices.IndexFunc(n.fields, func(f field) bool { return f.name == name })
		if i < 0 {
			return Within(fmt.Sprintf("%.64s", strings.ToValidUTF8(name, "?")), errors.New("there is no such field"))
		}
		err = Within(name, p.decode(n.fields[i].node, v.Field(n.fields[i].index)))
	}
	return err
}

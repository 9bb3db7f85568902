package pack

import (
	"errors"
	"fmt"
	"io"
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

// InField wraps err in a [FieldError] for the named field, or puts that name in front of its path. Nil stays nil.
func InField(name string, err error) error {
	if inner, ok := errors.AsType[*FieldError](err); ok {
		return &FieldError{name + "." + inner.Path, inner.Err}
	} else if err != nil {
		return &FieldError{name, err}
	}
	return nil
}

// decodeNamed reads a value of a Named type. It refuses one of the wrong category, which the library would convert or let pass.
func (p *Packer) decodeNamed(n *node, v reflect.Value) error {
	code, err := p.decoder.PeekCode()
	got, want := categoryOf(code), n.category()
	switch kind := v.Kind(); {
	case err != nil:
		return err
	case want == "", got == "nil" && (kind == reflect.Slice || kind == reflect.Map):
	case n.isKey && got == "a string" && (want == "a number" || want == "a bool"):
		return p.decodeTextKey(n, v)
	case got != want:
		return fmt.Errorf("it must be %s, not %s", want, got)
	case want == "a number":
		return p.decodeNumber(n, v)
	case kind == reflect.Struct:
		return p.decodeFields(n, v)
	}
	err = p.decodeCompact(n, v)
	if err == errMalformed && v.Kind() == reflect.Array { //nolint:errorlint // a wrapped one is about an element
		return fmt.Errorf("its length must be %d", v.Len())
	}
	return err
}

// categoryOf names, for error messages, the category of the value that starts with a byte.
func categoryOf(code byte) string {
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

// category returns the category that a node's values must have, or "" if several will do.
func (n *node) category() string {
	switch kind := n.typ.Kind(); {
	case n.form == asCustom, n.form == asAny, kind == reflect.Pointer:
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

// decodeTextKey reads a map's key that is a number or a bool from its text, since JavaScript's objects have only strings as keys.
func (p *Packer) decodeTextKey(n *node, v reflect.Value) error {
	text, err := p.decoder.DecodeString()
	if err != nil {
		return err
	}
	if v.Kind() == reflect.Bool {
		if text != "true" && text != "false" {
			return fmt.Errorf("the key %.64q must be true or false", text)
		}
		v.SetBool(text == "true")
		return nil
	}

	var number any
	want := "a whole number"
	switch {
	case v.CanFloat():
		want = "a number"
		number, err = strconv.ParseFloat(text, 64)
	case strings.HasPrefix(text, "-"):
		number, err = strconv.ParseInt(text, 10, 64)
	default:
		number, err = strconv.ParseUint(text, 10, 64)
	}
	if err != nil {
		return fmt.Errorf("the key %.64q must be %s", text, want)
	}
	return p.setNumber(n, v, number)
}

// decodeNumber takes a number in any encoding, as long as it fits v, since some languages have only one type of number.
func (p *Packer) decodeNumber(n *node, v reflect.Value) error {
	number, err := p.decoder.DecodeInterfaceLoose()
	if err != nil {
		return err
	}
	return p.setNumber(n, v, number)
}

// setNumber stores an int64, uint64 or float64 in v, or says why it does not fit.
func (p *Packer) setNumber(n *node, v reflect.Value, number any) error {
	got := reflect.ValueOf(number)
	f := got.Convert(reflect.TypeFor[float64]()).Float()
	fits := f == math.Trunc(f)
	switch {
	case f-f != 0:
		return errNotFinite
	case v.CanFloat():
		fits = !v.OverflowFloat(f)
		v.SetFloat(f)
	case n.form == asReference:
		if !fits || f < 0 || f > math.MaxUint32 {
			return fmt.Errorf("%v is not an entity's id", number)
		}
		v.SetUint(p.fromWire(uint32(f)))
	case v.CanInt():
		i := got.Convert(reflect.TypeFor[int64]()).Int()
		fits = fits && float64(i) == f && (!got.CanFloat() || f < 1<<63) && !v.OverflowInt(i)
		v.SetInt(i)
	default:
		u := got.Convert(reflect.TypeFor[uint64]()).Uint()
		fits = fits && f >= 0 && (!got.CanFloat() || f < 1<<64) && !v.OverflowUint(u)
		v.SetUint(u)
	}
	if !fits {
		return fmt.Errorf("%v does not fit the type %s", number, v.Kind())
	}
	return nil
}

// decodeFields reads a struct from a map by field name. If its type is lenient, it skips what it cannot take.
func (p *Packer) decodeFields(n *node, v reflect.Value) error {
	count, err := p.mapLen()
	for ; count > 0 && err == nil; count-- {
		var name string
		name, err = p.decoder.DecodeString()
		if err != nil {
			return errors.New("its keys must be strings")
		}
		start := p.offset()
		err = p.decodeField(n, v, name)
		if err != nil && p.lenient {
			_, _ = p.in.Seek(int64(start), io.SeekStart) // cannot fail
			err = p.decoder.Skip()
		}
	}
	return err
}

// decodeField reads the named field of a struct. If the type is lenient, an error leaves the field zero.
func (p *Packer) decodeField(n *node, v reflect.Value, name string) error {
	i := slices.IndexFunc(n.fields, func(f field) bool { return f.name == name })
	if i < 0 {
		return InField(fmt.Sprintf("%.64s", strings.ToValidUTF8(name, "?")), errors.New("there is no such field"))
	}
	into := v.Field(n.fields[i].index)
	err := p.decode(n.fields[i].node, into)
	if err != nil && p.lenient && into.CanSet() { // an embedded struct may be unexported
		into.SetZero()
	}
	return InField(name, err)
}

// Lenient returns a copy of t for stored data, which outlives changes to the type: a struct is a map by field
// name, and decoding skips a field that the struct no longer has, or whose type can no longer hold the value.
func (t *Type) Lenient() *Type {
	lenient := *t
	lenient.Named, lenient.lenient = true, true
	return &lenient
}

package pack

import (
	"encoding"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/vmihailenco/msgpack/v5"
)

// Type is a Go type that has been found fit for MessagePack.
type Type struct {
	typ, reference reflect.Type
	outline        string
	refers         bool
}

// Inspect checks t, and looks for values of the type reference, which may be nil.
func Inspect(t, reference reflect.Type) (*Type, error) {
	result := &Type{typ: t, reference: reference}
	var err error
	result.outline, err = result.inspect(t, nil)
	return result, err
}

// String outlines the type. Two sides that agree on it understand each other.
func (t *Type) String() string { return t.outline }

// Refers reports whether the type holds references.
func (t *Type) Refers() bool { return t.refers }

func (t *Type) inspect(typ reflect.Type, open []reflect.Type) (string, error) {
	if slices.Contains(open, typ) {
		return "recursive", nil
	}
	open = append(open, typ)
	switch kind := typ.Kind(); {
	case typ == t.reference:
		t.refers = true
		return "reference", nil
	case encodesItself(typ):
		return "own encoding", nil
	case kind == reflect.Struct:
		return t.inspectStruct(typ, open)
	case kind == reflect.Map:
		key, err := t.inspect(typ.Key(), open)
		if err != nil {
			return "", err
		}
		element, err := t.inspect(typ.Elem(), open)
		return "map[" + key + "]" + element, err
	case kind == reflect.Array:
		element, err := t.inspect(typ.Elem(), open)
		return fmt.Sprintf("[%d]%s", typ.Len(), element), err
	case kind == reflect.Slice:
		element, err := t.inspect(typ.Elem(), open)
		return "[]" + element, err
	case kind == reflect.Pointer:
		element, err := t.inspect(typ.Elem(), open)
		return "*" + element, err
	case kind <= reflect.Float64 && kind != reflect.Uintptr, kind == reflect.String,
		kind == reflect.Interface && typ.NumMethod() == 0:
		return kind.String(), nil
	}
	return "", fmt.Errorf(`it holds a %s, which MessagePack cannot carry; skip that field with the tag msgpack:"-"`, typ)
}

func (t *Type) inspectStruct(typ reflect.Type, open []reflect.Type) (string, error) {
	var fields []string
	hidden := false
	for f := range typ.Fields() {
		if !travels(f) {
			hidden = hidden || !f.IsExported() && f.Type.Size() > 0
			continue
		}
		if f.Tag.Get("net") == "-" {
			return "", fmt.Errorf(`%s.%s travels as MessagePack, which ignores net:"-"; add the tag msgpack:"-"`, typ, f.Name)
		}
		outline, err := t.inspect(f.Type, open)
		if err != nil {
			return "", err
		}
		fields = append(fields, f.Name+" "+outline)
	}
	if len(fields) == 0 && hidden {
		return "", fmt.Errorf("%s has no exported fields, so nothing of it would travel; export some", typ)
	}
	return "{" + strings.Join(fields, "; ") + "}", nil
}

func travels(f reflect.StructField) bool {
	return (f.IsExported() || f.Anonymous) && f.Tag.Get("msgpack") != "-"
}

func encodesItself(t reflect.Type) bool {
	return slices.ContainsFunc([]reflect.Type{
		reflect.TypeFor[msgpack.CustomEncoder](),
		reflect.TypeFor[msgpack.Marshaler](),
		reflect.TypeFor[encoding.BinaryMarshaler](),
		reflect.TypeFor[encoding.TextMarshaler](),
	}, reflect.PointerTo(t).Implements)
}

// translate replaces every reference inside v, which is freshly decoded and so has no cycles.
func (t *Type) translate(v reflect.Value, to func(uint64) uint64) {
	if !t.refers {
		return
	}
	switch kind := v.Kind(); {
	case v.Type() == t.reference && v.CanSet():
		v.SetUint(to(v.Uint()))
	case kind == reflect.Pointer && !v.IsNil():
		t.translate(v.Elem(), to)
	case kind == reflect.Slice, kind == reflect.Array:
		for i := range v.Len() {
			t.translate(v.Index(i), to)
		}
	case kind == reflect.Struct && !encodesItself(v.Type()):
		for f, field := range v.Fields() {
			if travels(f) {
				t.translate(field, to)
			}
		}
	case kind == reflect.Map && !v.IsNil() && v.CanSet():
		t.translateMap(v, to)
	}
}

// translateMap rebuilds a map. An entry whose key refers to nothing is left
// out, since all such entries would fall on one key.
func (t *Type) translateMap(v reflect.Value, to func(uint64) uint64) {
	result := reflect.MakeMapWithSize(v.Type(), v.Len())
	key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
	for entries := v.MapRange(); entries.Next(); {
		key.SetIterKey(entries)
		value.SetIterValue(entries)
		t.translate(key, to)
		t.translate(value, to)
		if key.Type() != t.reference || !key.IsZero() {
			result.SetMapIndex(key, value)
		}
	}
	v.Set(result)
}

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
	// Finite refuses values that hold NaN or an infinity. Set it before first use.
	Finite bool
	// Named is for other languages: a struct is a map by field name, of which any may be left out, a
	// value must be of its own type, and an error says in which field it is. Set it before first use.
	Named bool

	root      *node
	reference reflect.Type
	outline   string
	refers    bool
	lenient   bool
}

// form is how values of one Go type travel.
type form uint8

const (
	byKind    form = iota
	asRef          // translated, as an unsigned integer
	asBytes        // a slice or array of bytes
	asAny          // an empty interface
	byLibrary      // a type with its own encoding
)

// node is one type inside a Type. Those of a recursive type form a cycle.
type node struct {
	typ       reflect.Type
	form      form
	key, elem *node
	fields    []field
	isKey     bool
}

type field struct {
	index int
	name  string
	*node
}

// Inspect checks t, and looks for values of the type reference, which may be nil.
func Inspect(t, reference reflect.Type) (*Type, error) {
	result := &Type{reference: reference}
	var err error
	result.root, result.outline, err = result.inspect(t, nil)
	return result, err
}

// String outlines the type. Two sides that agree on it understand each other.
func (t *Type) String() string { return t.outline }

// HasReferences reports whether the type holds references.
func (t *Type) HasReferences() bool { return t.refers }

func (t *Type) inspect(typ reflect.Type, open []*node) (n *node, outline string, err error) {
	if i := slices.IndexFunc(open, func(n *node) bool { return n.typ == typ }); i >= 0 {
		return open[i], "recursive", nil
	}
	n = &node{typ: typ}
	open = append(open, n)
	switch kind := typ.Kind(); {
	case typ == t.reference:
		n.form, t.refers = asRef, true
		return n, "reference", nil
	case encodesItself(typ):
		n.form = byLibrary
		return n, "own encoding", nil
	case kind == reflect.Interface && typ.NumMethod() == 0:
		n.form = asAny
		return n, "interface", nil
	case kind <= reflect.Float64 && kind != reflect.Uintptr, kind == reflect.String:
		return n, kind.String(), nil
	case kind == reflect.Struct:
		outline, err = t.inspectStruct(n, open)
		return n, outline, err
	case kind == reflect.Map:
		if n.key, outline, err = t.inspect(typ.Key(), open); err != nil {
			return nil, "", err
		}
		n.key.isKey, outline = true, "map["+outline+"]"
	case kind == reflect.Array:
		outline = fmt.Sprintf("[%d]", typ.Len())
	case kind == reflect.Slice:
		outline = "[]"
	case kind == reflect.Pointer:
		outline = "*"
	default:
		return nil, "", fmt.Errorf(`it holds a %s, which MessagePack cannot carry; skip that field with the tag net:"-"`, typ)
	}
	var element string
	n.elem, element, err = t.inspect(typ.Elem(), open)
	if element == "uint8" && (typ.Kind() == reflect.Slice || typ.Kind() == reflect.Array) {
		n.form = asBytes
	}
	return n, outline + element, err
}

func (t *Type) inspectStruct(n *node, open []*node) (string, error) {
	var outlines []string
	hidden := false
	for f := range n.typ.Fields() {
		tags := strings.Split(strings.ReplaceAll(f.Tag.Get("net"), " ", ""), ",")
		switch {
		case slices.Contains(tags, "-"), f.Tag.Get("msgpack") == "-":
			continue
		case !f.IsExported() && (!f.Anonymous || f.Type.Kind() != reflect.Struct):
			hidden = hidden || f.Type.Size() > 0
			continue
		case slices.Contains(tags, "owner"), slices.Contains(tags, "others"):
			return "", fmt.Errorf("%s.%s travels inside MessagePack, which has one audience; move owner or others to the field around it", n.typ, f.Name)
		}
		inner, outline, err := t.inspect(f.Type, open)
		if err != nil {
			return "", fmt.Errorf("%s: %w", f.Name, err)
		}
		n.fields = append(n.fields, field{f.Index[0], nameOf(f), inner})
		outlines = append(outlines, f.Name+" "+outline)
	}
	if len(outlines) == 0 && hidden {
		return "", fmt.Errorf("%s has no exported fields, so nothing of it would travel; export some", n.typ)
	}
	return "{" + strings.Join(outlines, "; ") + "}", nil
}

// ownEncodings are the methods that the library looks for, in its order: to encode, and to decode.
var ownEncodings = [...][2]reflect.Type{
	{reflect.TypeFor[msgpack.CustomEncoder](), reflect.TypeFor[msgpack.CustomDecoder]()},
	{reflect.TypeFor[msgpack.Marshaler](), reflect.TypeFor[msgpack.Unmarshaler]()},
	{reflect.TypeFor[encoding.BinaryMarshaler](), reflect.TypeFor[encoding.BinaryUnmarshaler]()},
	{reflect.TypeFor[encoding.TextMarshaler](), reflect.TypeFor[encoding.TextUnmarshaler]()},
}

// encodesItself reports whether the library would decode t as it encodes it. It
// picks each direction's method apart, and prefers any on t to those on its pointer.
func encodesItself(t reflect.Type) bool {
	pick := func(direction int) int {
		for _, receiver := range []reflect.Type{t, reflect.PointerTo(t)} {
			for i, methods := range ownEncodings {
				if receiver.Implements(methods[direction]) {
					return i
				}
			}
		}
		return -1
	}
	return t.Kind() != reflect.Pointer && t.Kind() != reflect.Interface && pick(0) >= 0 && pick(0) == pick(1)
}

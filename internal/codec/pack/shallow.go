package pack

import (
	"reflect"
	"slices"
)

// HasSelfContainedElements reports whether the type is a slice, an array or a map whose encoding follows from
// the memory of its elements and keys alone. Strings count, since what they point to never changes.
func (t *Type) HasSelfContainedElements() bool {
	n := t.root
	switch kind := n.typ.Kind(); {
	case n.form != byKind:
		return false
	case kind == reflect.Map:
		return n.key.isSelfContained() && n.elem.isSelfContained()
	default:
		return (kind == reflect.Slice || kind == reflect.Array) && n.elem.isSelfContained()
	}
}

func (n *node) isSelfContained() bool {
	switch kind := n.typ.Kind(); {
	case n.form == asBytes:
		return kind == reflect.Array
	case n.form != byKind:
		return false
	case kind == reflect.Array:
		return n.elem.isSelfContained()
	case kind == reflect.Struct:
		return !slices.ContainsFunc(n.fields, func(f field) bool { return !f.isSelfContained() })
	default:
		return kind <= reflect.Float64 || kind == reflect.String
	}
}

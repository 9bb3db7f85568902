package pack

import (
	"reflect"
	"slices"
	"time"
)

// Outline describes a Named type to a program in another language.
type Outline struct {
	// Name is a struct's field's.
	Name string `msgpack:"name,omitempty"`
	// Type is that of a Go number or bool, or string, bytes, entity, time, any, struct, array, map, optional or recursive.
	Type string `msgpack:"type"`
	// Length is that of an array or bytes, if it is fixed.
	Length int        `msgpack:"length,omitempty"`
	Key    *Outline   `msgpack:"key,omitempty"`
	Of     *Outline   `msgpack:"of,omitempty"`
	Fields []*Outline `msgpack:"fields,omitempty"`
	// Up says how many outlines further out a recursive one's type is described.
	Up int `msgpack:"up,omitempty"`
}

// Outline describes the type.
func (t *Type) Outline() *Outline { return t.root.outline(nil) }

func (n *node) outline(open []*node) *Outline {
	if i := slices.Index(open, n); i >= 0 {
		return &Outline{Type: "recursive", Up: len(open) - i}
	}
	open = append(open, n)
	kind := n.typ.Kind()
	o := &Outline{Type: kind.String()}
	if kind == reflect.Array && n.form != byLibrary {
		o.Length = n.typ.Len()
	}
	switch {
	case n.form == asRef:
		o.Type = "entity"
	case n.typ == reflect.TypeFor[time.Time]():
		o.Type = "time"
	case n.form == byLibrary, n.form == asAny:
		o.Type = "any"
	case n.form == asBytes:
		o.Type = "bytes"
	case kind == reflect.Int, kind == reflect.Uint:
		o.Type += "64"
	case kind == reflect.Struct:
		for _, f := range n.fields {
			inner := f.outline(open)
			inner.Name, o.Fields = f.name, append(o.Fields, inner)
		}
	case kind == reflect.Map:
		o.Key, o.Of = n.key.outline(open), n.elem.outline(open)
	case kind == reflect.Pointer:
		o.Type, o.Of = "optional", n.elem.outline(open)
	case n.elem != nil:
		o.Type, o.Of = "array", n.elem.outline(open)
	}
	return o
}

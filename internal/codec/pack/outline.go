package pack

import (
	"reflect"
	"slices"
	"time"
)

// Outline describes a Named type to a program in another language.
type Outline struct {
	// Name is set for a field of a struct.
	Name string `msgpack:"name,omitempty"`
	// Type is the name of a Go number type or bool, or string, bytes, entity, time, any, struct, array, map, optional or recursive.
	Type string `msgpack:"type"`
	// Length is that of an array or bytes, if it is fixed.
	Length int        `msgpack:"length,omitempty"`
	Key    *Outline   `msgpack:"key,omitempty"`
	Of     *Outline   `msgpack:"of,omitempty"`
	Fields []*Outline `msgpack:"fields,omitempty"`
	// Up says, for a recursive one, how many levels further out its type is described.
	Up int `msgpack:"up,omitempty"`
}

// Outline describes the type.
func (t *Type) Outline() *Outline { return t.root.outline(nil) }

func (n *node) outline(ancestors []*node) *Outline {
	if i := slices.Index(ancestors, n); i >= 0 {
		return &Outline{Type: "recursive", Up: len(ancestors) - i}
	}
	ancestors = append(ancestors, n)
	kind := n.typ.Kind()
	o := &Outline{Type: kind.String()}
	if kind == reflect.Array && n.form != asCustom {
		o.Length = n.typ.Len()
	}
	switch {
	case n.form == asReference:
		o.Type = "entity"
	case n.typ == reflect.TypeFor[time.Time]():
		o.Type = "time"
	case n.form == asCustom, n.form == asAny:
		o.Type = "any"
	case n.form == asBytes:
		o.Type = "bytes"
	case kind == reflect.Int, kind == reflect.Uint:
		o.Type += "64"
	case kind == reflect.Struct:
		for _, f := range n.fields {
			inner := f.outline(ancestors)
			inner.Name = f.name
			o.Fields = append(o.Fields, inner)
		}
	case kind == reflect.Map:
		o.Key, o.Of = n.key.outline(ancestors), n.elem.outline(ancestors)
	case kind == reflect.Pointer:
		o.Type, o.Of = "optional", n.elem.outline(ancestors)
	case n.elem != nil:
		o.Type, o.Of = "array", n.elem.outline(ancestors)
	}
	return o
}

package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/oyako-net/oyako/internal/codec/schema"
)

// Float is one float inside a component: a float or angle field, or one of a quaternion's four numbers.
type Float struct {
	*schema.Field
	Axis int // which of a quaternion's numbers; 0 for any other field
}

// Get reads the float inside a value of its component.
func (f Float) Get(value *schema.Value) float64 { return f.Float(value, f.Axis) }

// Set writes the float inside a value of its component.
func (f Float) Set(value *schema.Value, v float64) { f.SetFloat(value, f.Axis, v) }

// FloatsOf lists a schema's floats.
func FloatsOf(s *schema.Schema) (floats []Float) {
	for i := range s.Fields() {
		switch f := &s.Fields()[i]; f.Class {
		case schema.Quaternion:
			floats = append(floats, Float{f, 0}, Float{f, 1}, Float{f, 2}, Float{f, 3})
		case schema.Float, schema.Angle:
			floats = append(floats, Float{Field: f})
		}
	}
	return floats
}

// FloatRange is the part [From:To] of a ComponentSpec's Floats.
type FloatRange struct{ From, To int }

// FloatsAt returns the floats inside the field at a path such as "Pos", or all of them if the path is empty.
func (p *ComponentSpec) FloatsAt(path string) (r FloatRange, err error) {
	name := p.fieldName(path)
	for i, f := range p.Floats {
		if isWithin(f.Name, name) {
			if r.To == 0 {
				r.From = i
			}
			r.To = i + 1
		}
	}
	if r.To == 0 {
		err = fmt.Errorf("%s holds no float that travels; check the spelling", name)
	}
	return r, err
}

// Travels reports whether any of the field at a path is sent, either by itself or as part of a larger field.
func (p *ComponentSpec) Travels(path string) bool {
	name := p.fieldName(path)
	return slices.ContainsFunc(p.Lossless.Fields(), func(f schema.Field) bool { return isWithin(f.Name, name) || isWithin(name, f.Name) })
}

// fieldName turns a path such as "Pos" into the name that a schema uses, such as "Body.Pos".
func (p *ComponentSpec) fieldName(path string) string {
	return strings.TrimSuffix(p.Name+"."+path, ".")
}

// isWithin reports whether the field named inner is the field named outer, or lies inside it.
func isWithin(inner, outer string) bool {
	rest, ok := strings.CutPrefix(inner, outer)
	return ok && (rest == "" || rest[0] == '.' || rest[0] == '[')
}

// HasEvents reports whether an input has a pressed or summed field that is set.
func (p *ComponentSpec) HasEvents(value *schema.Value) bool {
	return slices.ContainsFunc(p.PressedOrSummed, func(f *schema.Field) bool { return !f.Value(value).IsZero() })
}

// HasPress reports whether an input has a pressed field that is set.
func (p *ComponentSpec) HasPress(value *schema.Value) bool {
	return slices.ContainsFunc(p.PressedOrSummed, func(f *schema.Field) bool { return f.Pressed && !f.Value(value).IsZero() })
}

// SamePresses reports whether two values of an input have the same pressed fields set.
func (p *ComponentSpec) SamePresses(a, b *schema.Value) bool {
	return !slices.ContainsFunc(p.PressedOrSummed, func(f *schema.Field) bool { return f.Pressed && f.Value(a).IsZero() != f.Value(b).IsZero() })
}

// MovePresses is MoveEvents for the pressed fields alone.
func (p *ComponentSpec) MovePresses(to, from *schema.Value) {
	for _, f := range p.PressedOrSummed {
		if f.Pressed && !f.Value(from).IsZero() {
			f.Value(to).Set(f.Value(from))
			f.Value(from).SetZero()
		}
	}
}

// CopyHeldFloats copies the floats of an input that are neither pressed nor summed, such as its aim.
func (p *ComponentSpec) CopyHeldFloats(to, from *schema.Value) {
	for _, f := range p.Floats {
		if !f.Pressed && !f.Summed {
			f.Set(to, f.Get(from))
		}
	}
}

// ClearEvents zeroes the pressed and summed fields of an input.
func (p *ComponentSpec) ClearEvents(value *schema.Value) {
	for _, f := range p.PressedOrSummed {
		f.Value(value).SetZero()
	}
}

// MoveEvents adds the pressed and summed fields of from to those of to, and zeroes them in from.
func (p *ComponentSpec) MoveEvents(to, from *schema.Value) {
	for _, f := range p.PressedOrSummed {
		if f.Value(from).IsZero() {
			continue
		}
		switch sum, event := f.Value(to), f.Value(from); {
		case f.Pressed:
			sum.Set(event)
		case sum.CanFloat():
			sum.SetFloat(sum.Float() + event.Float())
		case sum.CanInt():
			sum.SetInt(sum.Int() + event.Int())
		default:
			sum.SetUint(sum.Uint() + event.Uint())
		}
		f.Value(from).SetZero()
	}
}

package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/codec/schema"
)

// Authority says who writes a component.
type Authority uint8

// The authorities: the three ownership tags, and inputs.
const (
	Server Authority = iota
	Client
	Simulated
	Input
)

// ComponentSpec is a component as one kind of entity uses it.
type ComponentSpec struct {
	*Component
	ComponentOptions
	Authority Authority
	Audience  schema.Audience
	Predicted bool
	Latest    bool // shown as it arrives, without interpolation

	// What others are sent, what the owner is sent, what the owner sends (nil
	// unless it writes the component), and every field without loss.
	ToObservers, ToOwner, FromOwner, Lossless *schema.Schema
	// Floats lists the floats that travel, in order.
	Floats []Float

	// Validate, if set, judges an owner's write, and may change it.
	Validate func(e *donburi.Entry, proposed *schema.Value, seconds float32) bool
}

// Receives reports whether a role is sent what is meant for an audience.
func (r Role) Receives(a schema.Audience) bool {
	return a == schema.Everyone || (a == schema.Owner) == (r == Owner)
}

// DependsOnRole reports whether an owner is shown anything else of the part than an observer is.
func (p *ComponentSpec) DependsOnRole() bool {
	return p.Predicted || p.Authority == Client || slices.ContainsFunc(p.Lossless.Fields(), func(f schema.Field) bool { return f.Audience != schema.Everyone })
}

// Float is a float field, or one of a quaternion's four.
type Float struct {
	*schema.Field
	Axis int
}

// Get reads the float inside a value of its component.
func (f Float) Get(value *schema.Value) float64 { return f.Float(value, f.Axis) }

// Set writes it.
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

// FloatRange is a run of a part's Floats.
type FloatRange struct{ From, To int }

// FloatsAt returns the floats inside the field at a path such as "Pos", or all of them if it is empty.
func (p *ComponentSpec) FloatsAt(path string) (s FloatRange, err error) {
	name := strings.TrimSuffix(p.Name+"."+path, ".")
	for i, f := range p.Floats {
		if rest, ok := strings.CutPrefix(f.Name, name); ok && (rest == "" || rest[0] == '.' || rest[0] == '[') {
			if s.To == 0 {
				s.From = i
			}
			s.To = i + 1
		}
	}
	if s.To == 0 {
		err = fmt.Errorf("%s holds no float that travels; check the spelling", name)
	}
	return s, err
}

// Reset gives a value the component's default.
func (p *ComponentSpec) Reset(value *schema.Value) {
	t := p.Type.Typ()
	value.Reflect(t).Set(p.NewValue().Reflect(t))
}

// Copy copies a value of the component, as an assignment does.
func (p *ComponentSpec) Copy(to, from *schema.Value) {
	t := p.Type.Typ()
	to.Reflect(t).Set(from.Reflect(t))
}

// ClearEvents zeroes the pressed and summed fields of an input.
func (p *ComponentSpec) ClearEvents(value *schema.Value) {
	for i := range p.Lossless.Fields() {
		if f := &p.Lossless.Fields()[i]; f.Pressed || f.Summed {
			f.Value(value).SetZero()
		}
	}
}

// MoveEvents adds the pressed and summed fields of one input to those of another,
// and zeroes them in the first. It reports whether there were any.
func (p *ComponentSpec) MoveEvents(to, from *schema.Value) (moved bool) {
	for i := range p.Lossless.Fields() {
		f := &p.Lossless.Fields()[i]
		if !f.Pressed && !f.Summed || f.Value(from).IsZero() {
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
		moved = true
	}
	return moved
}

package schema

import (
	"reflect"

	"github.com/oyako-net/oyako/internal/codec/pack"
)

// Class says what sort of thing a field holds.
type Class uint8

// The classes of field.
const (
	Discrete   Class = iota // a bool, integer, reference or any blob
	Float                   // a float that does not wrap
	Angle                   // a float that wraps
	Quaternion              // four floats of length 1
)

// Audience says who is sent a field.
type Audience uint8

// The audiences, which the tags owner and others select.
const (
	Everyone Audience = iota
	Owner
	Others
)

// Field is one value that travels: a leaf of the type's structs and arrays.
type Field struct {
	// Name is the full path, such as "Body.Pos.X" or "Grid.Cells[3]".
	Name string
	// Encoding describes how the field travels. Two sides agree on a field if they agree on this.
	// Recordings and the gateway read it too: its first word gives the type, and the gateway looks for min= and max=.
	Encoding string
	Class    Class
	Audience Audience
	// Turn is an angle's full circle.
	Turn float64
	// Step is the declared precision of a Float or an Angle, or 0 unless its values lie on an even grid.
	// Recordings round to it, and a summed input carries over at most this much to the next tick.
	Step float64
	// Origin is the value from which a Float's steps are counted.
	Origin float64
	// Pressed and Summed are the tags of those names.
	Pressed, Summed bool
	// HasReferences says that the field is or holds an [Options.Reference].
	HasReferences bool
	Blob          *Blob // nil for a number

	// Type and Offset place the field inside a value. Double says that its floats are float64.
	Type   reflect.Type
	Offset uintptr
	Double bool

	packed *pack.Type // for finding its references, if it has any
}

// Extent is how much of a row a field takes, and which numbers fit there.
type Extent struct {
	Lanes    int     // 0 for a blob
	Min, Max float64 // infinite where nothing is clamped
}

// Value returns the field inside value, settable.
func (f *Field) Value(value *Value) reflect.Value { return value.At(f.Offset).Reflect(f.Type) }

// Float returns float i of the field inside value. Only a quaternion has more than one.
func (f *Field) Float(value *Value, i int) float64 {
	if f.Double {
		return *fieldAt[float64](value, f.Offset+8*uintptr(i))
	}
	return float64(*fieldAt[float32](value, f.Offset+4*uintptr(i)))
}

// SetFloat sets what Float returns.
func (f *Field) SetFloat(value *Value, i int, v float64) {
	if f.Double {
		*fieldAt[float64](value, f.Offset+8*uintptr(i)) = v
	} else {
		*fieldAt[float32](value, f.Offset+4*uintptr(i)) = float32(v)
	}
}

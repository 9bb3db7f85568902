package format

import "math"

// Header says what a recording holds. Frames refer to its lists by index.
type Header struct {
	Game string `json:"game"`
	// TickRate is ticks a second, and SendRate frames.
	TickRate   int         `json:"tick_rate"`
	SendRate   int         `json:"send_rate"`
	Components []Component `json:"components"`
	// Kinds starts with the nameless one, of entities without a kind.
	Kinds    []Kind    `json:"kinds"`
	Messages []Message `json:"messages"`
}

// Component is what observers are sent of a component. It is listed again for each kind that overrides it.
type Component struct {
	Name string `json:"name"`
	// Simulated says that it is ClientSimulated, so that most of its changes never travelled.
	Simulated bool    `json:"simulated,omitzero"`
	Fields    []Field `json:"fields"`
}

// Field is one value of a component.
type Field struct {
	// Name is the path inside the component, such as "Pos.X" or "Cells[3]". It is empty if the component is no struct or array.
	Name string `json:"name"`
	Type Type   `json:"type"`
	// A Grid's value is Origin + Number × Step. Turn is the full circle of one that is an angle.
	Origin float64 `json:"origin,omitzero"`
	Step   float64 `json:"step,omitzero"`
	Turn   float64 `json:"turn,omitzero"`
}

// Type says how a field is kept in a [Value].
type Type string

// The types. The last three are kept in Bytes, and the others in Number.
const (
	Bool        Type = "bool"      // 0 or 1
	Int         Type = "int"       // as it is
	Uint        Type = "uint"      // its 64 bits
	Grid        Type = "grid"      // a float, as a count of steps
	Float32     Type = "float32"   // its IEEE 754 bits
	Float64     Type = "float64"   // its IEEE 754 bits
	Reference   Type = "reference" // an entity's id, or 0
	Bytes       Type = "bytes"     // a string, or a slice or array of bytes
	Binary      Type = "binary"    // what its MarshalBinary returned
	MessagePack Type = "msgpack"   // MessagePack, with structs as maps from their fields' names
)

// IsNumber reports whether the type is kept in a value's Number.
func (t Type) IsNumber() bool { return t != Bytes && t != Binary && t != MessagePack }

// Kind is a named type of entity.
type Kind struct {
	Name string `json:"name"`
	// Has names the components that its entities start with.
	Has []string `json:"has,omitzero"`
}

// Message is a type of message.
type Message struct {
	Name string `json:"name"`
	// Outline sketches its Go type, for people to read.
	Outline string `json:"outline"`
}

// Float returns what a value of the field stands for, if that is a number.
func (f *Field) Float(v Value) float64 {
	switch f.Type {
	case Grid:
		return f.Origin + float64(float64(v.Number)*f.Step) // the conversion forbids fusing, which differs between machines
	case Float32:
		return float64(math.Float32frombits(uint32(v.Number)))
	case Float64:
		return math.Float64frombits(uint64(v.Number))
	case Uint:
		return float64(uint64(v.Number))
	}
	return float64(v.Number)
}

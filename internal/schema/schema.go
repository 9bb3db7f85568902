// Package schema is the contract by which the rest of the module uses package codec: a type's
// fields, and a way to move its values to and from rows of integers.
package schema

import (
	"reflect"
	"slices"
	"sync"
	"unsafe"

	"github.com/oyako-net/oyako/internal/delta"
)

// Compile builds the schema of a type. The error names every field that is at fault, and
// matches codec.ErrSchema. Package codec sets Compile as it is initialized.
var Compile func(reflect.Type, Options) (*Schema, error)

// Options adjust how a type is compiled.
type Options struct {
	// Name starts every field's name. It defaults to the type's.
	Name string
	// Tags replace struct tags. A key is a path such as "Pos" or "Pos.X", without
	// array indices; the empty path is the whole value.
	Tags map[string]string
	// Reference is a type, of kind uint64, whose values [Env] translates on their way.
	Reference reflect.Type
	// Audience leaves out the fields that are for the other audience.
	Audience Audience
	// Exact ignores precision and ranges, so that numbers travel without loss.
	Exact bool
	// Untrusted is for values that a client writes. Ranges hold even when Exact,
	// NaN and infinities pass only inside a type's own encoding, and
	// maxlen defaults to 16 KiB instead of 1 MiB.
	Untrusted bool
}

// Schema describes the rows of one type, and converts its values. It is immutable.
// The description is plain data, so that loops over it make no calls.
type Schema struct {
	Converter
	fields []Field
	lanes  []delta.Lane
	limits []int
	refers bool
	marked func() *delta.Format
}

// Converter moves values to and from rows. Its methods take pointers
// to the schema's type, and rows with room for its lanes and blobs.
type Converter interface {
	// Capture quantizes a value into row. The blobs that row held are kept where they are still right.
	Capture(env *Env, value unsafe.Pointer, row delta.Row)
	// Apply writes row into a value, and leaves alone the fields that do not travel.
	Apply(env *Env, value unsafe.Pointer, row delta.Row)
	// CaptureLanes quantizes the numbers of many values, a field at a time. Value i goes to lanes[i*stride:].
	CaptureLanes(env *Env, values []unsafe.Pointer, lanes []uint32, stride int)
	// ApplyLanes undoes CaptureLanes.
	ApplyLanes(env *Env, values []unsafe.Pointer, lanes []uint32, stride int)
	// CaptureBlobs is the part of Capture that CaptureLanes leaves.
	CaptureBlobs(env *Env, value unsafe.Pointer, blobs []string)
	// Near reports whether two rows agree: their floats within one step, or within
	// a part in 65,536 where no step is declared, and all else exactly.
	Near(a, b delta.Row) bool
	// Extents describes each of [Schema.Fields]. Their lanes, and their blobs, lie in that order.
	Extents() []Extent
}

// New is for [Compile].
func New(c Converter, fields []Field, lanes []delta.Lane, blobLimits []int) *Schema {
	marked := sync.OnceValue(func() *delta.Format {
		return delta.NewFormat(0, append(slices.Clone(lanes), delta.Lane{Bits: 8}), blobLimits)
	})
	return &Schema{c, fields, lanes, blobLimits, slices.ContainsFunc(fields, func(f Field) bool { return f.Refers }), marked}
}

// Marked returns the format of a row with one lane more, as package ring keeps them. All clients' streams share it.
func (s *Schema) Marked() *delta.Format { return s.marked() }

// Fields lists the fields that travel, in order. The list must not be changed.
func (s *Schema) Fields() []Field { return s.fields }

// Lanes describes the integers in a row. The list must not be changed.
func (s *Schema) Lanes() []delta.Lane { return s.lanes }

// Blobs gives the size limit of each byte string in a row. The list must not be changed.
func (s *Schema) Blobs() []int { return s.limits }

// Refers reports whether the type holds any [Options.Reference].
func (s *Schema) Refers() bool { return s.refers }

// NewRow returns a row of zeros.
func (s *Schema) NewRow() delta.Row {
	return delta.Row{Lanes: make([]uint32, len(s.lanes)), Blobs: make([]string, len(s.limits))}
}

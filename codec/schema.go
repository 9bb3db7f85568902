package codec

import (
	"errors"
	"reflect"
	"unsafe"

	"github.com/oyako-net/oyako/codec/delta"
)

// ErrSchema matches every mistake in a type's declaration.
var ErrSchema = errors.New("cannot be encoded")

// Audience says who is sent a field.
type Audience uint8

// The audiences, which the tags owner and others select.
const (
	Everyone Audience = iota
	Owner
	Others
)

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

// Schema moves values of one type to and from rows of integers. It is immutable.
//
// Its methods take pointers to that type, and rows with room for its lanes and blobs.
type Schema struct {
	fields  []Field
	numbers []number
	blobs   []blob
	lanes   []delta.Lane
	limits  []int
	refers  bool
}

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

// Capture quantizes a value into row. The blobs that row held are kept where they are still right.
func (s *Schema) Capture(env *Env, value unsafe.Pointer, row delta.Row) {
	s.CaptureLanes(env, []unsafe.Pointer{value}, row.Lanes, 0)
	s.CaptureBlobs(env, value, row.Blobs)
}

// Apply writes row into a value, and leaves alone the fields that do not travel.
func (s *Schema) Apply(env *Env, value unsafe.Pointer, row delta.Row) {
	s.ApplyLanes(env, []unsafe.Pointer{value}, row.Lanes, 0)
	s.ApplyBlobs(env, value, row.Blobs)
}

// CaptureLanes quantizes the numbers of many values, a field at a time. Value i goes to lanes[i*stride:].
func (s *Schema) CaptureLanes(env *Env, values []unsafe.Pointer, lanes []uint32, stride int) {
	s.move(env, values, lanes, stride, true)
}

// ApplyLanes undoes CaptureLanes.
func (s *Schema) ApplyLanes(env *Env, values []unsafe.Pointer, lanes []uint32, stride int) {
	s.move(env, values, lanes, stride, false)
}

func (s *Schema) move(env *Env, values []unsafe.Pointer, lanes []uint32, stride int, capture bool) {
	if len(values) == 0 || len(s.lanes) == 0 {
		return
	}
	_ = lanes[(len(values)-1)*stride+len(s.lanes)-1] // all that a column will reach
	c := column{values: values, stride: stride}
	for i := range s.numbers {
		n := &s.numbers[i]
		c.offset, c.lanes = n.offset, lanes[n.lane:]
		n.move(env, &c, capture)
	}
}

// CaptureBlobs is the part of Capture that CaptureLanes leaves.
func (s *Schema) CaptureBlobs(env *Env, value unsafe.Pointer, blobs []string) {
	for i := range s.blobs {
		blobs[i] = s.blobs[i].capture(env, value, blobs[i])
	}
}

// ApplyBlobs undoes CaptureBlobs.
func (s *Schema) ApplyBlobs(env *Env, value unsafe.Pointer, blobs []string) {
	for i := range s.blobs {
		s.blobs[i].apply(env, value, blobs[i])
	}
}

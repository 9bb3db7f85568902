package schema

import (
	"slices"

	"github.com/oyako-net/oyako/internal/codec/delta"
)

// placeholderMark is the upper half of a placeholder. That half of any other reference is its entity's index in a world, which is never so high.
const placeholderMark = 1<<32 - 1

// Placeholder returns a reference that names no entity of any world, and holds a network id. For the id 0 it is Null.
func Placeholder(id uint32) uint64 {
	if id == 0 {
		return 0
	}
	return placeholderMark<<32 | uint64(id)
}

// PlaceholderID undoes Placeholder. For any other reference it returns 0.
func PlaceholderID(reference uint64) uint32 {
	if reference>>32 != placeholderMark {
		return 0
	}
	return uint32(reference)
}

// ApplyWith is Apply with another function in place of the Env's FromWire.
func (s *Schema) ApplyWith(env *Env, fromWire func(id uint32) uint64, value *Value, row delta.Row) {
	usual := env.FromWire
	env.FromWire = fromWire
	s.Apply(env, value, row)
	env.FromWire = usual
}

// RefersTo reports whether matches holds for a reference in a value, other than Null.
func (s *Schema) RefersTo(env *Env, value *Value, matches func(reference uint64) bool) bool {
	for _, f := range s.referenceFields {
		if env.Packer.AnyReference(f.packed, f.Value(value), matches) {
			return true
		}
	}
	return false
}

// RowRefersTo reports whether matches holds for a network id in a row, other than 0. It overwrites scratch.
func (s *Schema) RowRefersTo(env *Env, scratch *Value, row delta.Row, matches func(id uint32) bool) bool {
	if !s.HasReferences() {
		return false
	}
	s.ApplyWith(env, Placeholder, scratch, row)
	return s.RefersTo(env, scratch, func(reference uint64) bool { return matches(PlaceholderID(reference)) })
}

// CopyUnchangedReferences copies each field with references that is the same in two rows.
// Applying a row is not enough to leave such a field as it was, since a target without a network id travels as Null.
func (s *Schema) CopyUnchangedReferences(to, from *Value, a, b delta.Row) {
	lane, blob := 0, 0
	for i := 0; i < len(s.fields) && s.HasReferences(); i++ {
		f, lanes, blobs := &s.fields[i], s.extents[i].Lanes, 0
		if f.Blob != nil {
			blobs = 1
		}
		if f.HasReferences && slices.Equal(a.Lanes[lane:][:lanes], b.Lanes[lane:][:lanes]) && slices.Equal(a.Blobs[blob:][:blobs], b.Blobs[blob:][:blobs]) {
			f.Value(to).Set(f.Value(from))
		}
		lane, blob = lane+lanes, blob+blobs
	}
}

package schema

import "bytes"

// BlobCopy remembers a blob's value, in the form that is quickest to compare with the field.
type BlobCopy struct {
	encoded  string
	elements []byte // the memory of a flat slice, which saves encoding that; else empty
}

// CopyBlobs has copies remember a value's blobs. HasBlobs must have reported that they are encoded so.
func (s *Schema) CopyBlobs(value *Value, encoded []string, copies []BlobCopy) {
	for i, b := range s.blobs {
		copies[i].encoded = encoded[i]
		copies[i].elements = copies[i].elements[:0]
		if b.flatSize > 0 {
			copies[i].elements = append(copies[i].elements, value.At(b.offset).elementBytes(b.flatSize)...)
		}
	}
}

// MatchesCopies reports whether a value's blobs are certainly as CopyBlobs found them.
func (s *Schema) MatchesCopies(env *Env, value *Value, copies []BlobCopy) bool {
	for i, b := range s.blobs {
		if c := &copies[i]; len(c.elements) > 0 {
			if !bytes.Equal(c.elements, value.At(b.offset).elementBytes(b.flatSize)) {
				return false
			}
		} else if !b.equals(env, value, c.encoded) {
			return false
		}
	}
	return true
}

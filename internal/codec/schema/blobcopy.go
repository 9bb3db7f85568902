package schema

import (
	"bytes"
	"reflect"
)

// BlobCopy remembers a blob's value, in the form that is quickest to compare with the field.
type BlobCopy struct {
	encoded string
	// Slices with copies of a collection's elements, and of a map's keys. They are zero unless the blob is copyable and has any.
	elements, keys reflect.Value
}

// CopyBlobs has copies remember a value's blobs. HasBlobs must have reported that they are encoded so.
func (s *Schema) CopyBlobs(value *Value, encoded []string, copies []BlobCopy) {
	for i, b := range s.blobs {
		copies[i].encoded = encoded[i]
		if b.copyable {
			copies[i].copyElements(value.At(b.offset).Reflect(b.typ))
		}
	}
}

func (c *BlobCopy) copyElements(field reflect.Value) {
	c.elements = resized(c.elements, field.Type().Elem(), field.Len())
	if field.Len() == 0 {
		return
	}
	if field.Kind() != reflect.Map {
		reflect.Copy(c.elements, field)
		return
	}
	c.keys = resized(c.keys, field.Type().Key(), field.Len())
	for i, entries := 0, field.MapRange(); entries.Next(); i++ {
		c.keys.Index(i).SetIterKey(entries)
		c.elements.Index(i).SetIterValue(entries)
	}
}

// resized returns a slice of so many elements, which is the given one if that has as many. For none it returns zero.
func resized(slice reflect.Value, element reflect.Type, count int) reflect.Value {
	switch {
	case count == 0:
		return reflect.Value{}
	case slice.IsValid() && slice.Len() == count:
		return slice
	}
	return reflect.MakeSlice(reflect.SliceOf(element), count, count)
}

// MatchesCopies reports whether a value's blobs are certainly as CopyBlobs found them.
func (s *Schema) MatchesCopies(env *Env, value *Value, copies []BlobCopy) bool {
	for i, b := range s.blobs {
		if !b.matches(env, value, &copies[i]) {
			return false
		}
	}
	return true
}

func (b *Blob) matches(env *Env, value *Value, c *BlobCopy) bool {
	if !c.elements.IsValid() {
		return b.equals(env, value, c.encoded)
	}
	field := value.At(b.offset).Reflect(b.typ)
	switch field.Kind() {
	case reflect.Map:
		return field.Len() == c.keys.Len() && mapHasAll(field, c.keys, c.elements)
	case reflect.Array:
		return bytes.Equal(value.At(b.offset).bytes(int(b.typ.Size())), elementBytes(c.elements, b.typ.Elem().Size()))
	default:
		size := b.typ.Elem().Size()
		return field.Len() == c.elements.Len() && bytes.Equal(elementBytes(field, size), elementBytes(c.elements, size))
	}
}

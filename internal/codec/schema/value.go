package schema

import (
	"reflect"
	"unsafe"
)

// Value stands for a Go value of any type. A *Value is an untyped pointer: its holder knows the real type from a
// [Schema] or a component. It has no contents of its own, and only the functions in this file convert it.
type Value struct{ _ struct{} }

// ValueOf returns p as an untyped pointer.
func ValueOf[T any](p *T) *Value { return (*Value)(unsafe.Pointer(p)) }

// ValueAt returns the place of an addressable value.
func ValueAt(v reflect.Value) *Value { return (*Value)(unsafe.Pointer(v.UnsafeAddr())) }

// Gather returns a new slice with a copy of each of some values of type t. HasPointers must be true if t holds any, strings included.
func Gather(values []*Value, t reflect.Type, hasPointers bool) reflect.Value {
	copies := reflect.MakeSlice(reflect.SliceOf(t), len(values), len(values))
	if hasPointers {
		for i, v := range values {
			copies.Index(i).Set(v.Reflect(t))
		}
		return copies
	}
	size, memory := int(t.Size()), elementBytes(copies, t.Size())
	for i, v := range values {
		copy(memory[i*size:], v.bytes(size))
	}
	return copies
}

// As undoes ValueOf. The value must be a T.
func As[T any](v *Value) *T { return (*T)(unsafe.Pointer(v)) }

// At returns the field that lies offset bytes into the value.
func (v *Value) At(offset uintptr) *Value { return (*Value)(unsafe.Add(unsafe.Pointer(v), offset)) }

// Reflect returns the value, which must be of type t, as a settable reflect.Value.
func (v *Value) Reflect(t reflect.Type) reflect.Value {
	return reflect.NewAt(t, unsafe.Pointer(v)).Elem()
}

func fieldAt[T any](v *Value, offset uintptr) *T { return (*T)(unsafe.Add(unsafe.Pointer(v), offset)) }

// bytes returns the value, which must be an array of n bytes, as a slice.
func (v *Value) bytes(n int) []byte { return unsafe.Slice(As[byte](v), n) }

// elementBytes returns the memory of the elements of a slice.
func elementBytes(slice reflect.Value, elementSize uintptr) []byte {
	return unsafe.Slice((*byte)(slice.UnsafePointer()), uintptr(slice.Len())*elementSize)
}

// mapAccess is the runtime's lookup, which it keeps for packages such as this. Unlike reflect's MapIndex it
// allocates nothing. It returns the element's place, or nil.
//
//go:linkname mapAccess reflect.mapaccess
//go:noescape
func mapAccess(mapType, m, key unsafe.Pointer) unsafe.Pointer

// mapHasAll reports whether a map has each of some keys, with an element whose memory equals that of its counterpart. Both are slices.
func mapHasAll(m, keys, elements reflect.Value) bool {
	t := m.Type()
	mapType, table := reflect.ValueOf(t).UnsafePointer(), m.UnsafePointer()
	key, keySize := keys.UnsafePointer(), t.Key().Size()
	element, size := elements.UnsafePointer(), t.Elem().Size()
	for i := range uintptr(keys.Len()) {
		found := mapAccess(mapType, table, unsafe.Add(key, i*keySize))
		if found == nil || unsafe.String((*byte)(found), size) != unsafe.String((*byte)(unsafe.Add(element, i*size)), size) {
			return false
		}
	}
	return true
}

// rawPointers returns the same list in the type that the kernels take.
func rawPointers(values []*Value) []unsafe.Pointer {
	return *(*[]unsafe.Pointer)(unsafe.Pointer(&values))
}

// uncheckedLanes is a batch's lanes without bounds checks, for the hot loops.
type uncheckedLanes struct {
	first  unsafe.Pointer
	stride int // bytes
}

func (b *fieldBatch) unchecked() uncheckedLanes {
	return uncheckedLanes{unsafe.Pointer(&b.lanes[0]), 4 * b.stride}
}

func (l uncheckedLanes) at(i int) *uint32 { return (*uint32)(unsafe.Add(l.first, i*l.stride)) }

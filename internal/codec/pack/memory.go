package pack

import (
	"reflect"
	"unsafe"
)

// memory is an untyped pointer to a Go value. Its holder knows what lies where from a [flatType].
type memory struct{ start unsafe.Pointer }

// memoryOf returns the memory of an addressable value.
func memoryOf(v reflect.Value) memory { return memory{unsafe.Pointer(v.UnsafeAddr())} }

// load returns the T that lies some bytes into the memory.
func load[T any](m memory, offset uintptr) T { return *(*T)(unsafe.Add(m.start, offset)) }

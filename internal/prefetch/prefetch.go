package prefetch

import "unsafe"

// Value starts loading *p into the cache, and does not wait for it. A nil p is harmless.
func Value[T any](p *T) { lines(unsafe.Pointer(p), unsafe.Sizeof(*p)) }

// Slice starts loading the elements of s into the cache, and does not wait for them.
func Slice[T any](s []T) {
	if len(s) > 0 {
		lines(unsafe.Pointer(&s[0]), uintptr(len(s))*unsafe.Sizeof(s[0]))
	}
}

package prefetch

import "unsafe"

// Value starts loading *p into the cache, and does not wait for it. A nil p is harmless.
func Value[T any](p *T) { lines(unsafe.Pointer(p), unsafe.Sizeof(*p)) }

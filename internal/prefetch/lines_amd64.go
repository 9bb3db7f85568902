//go:build !purego

package prefetch

import "unsafe"

// lines prefetches each cache line of the size bytes at p.
//
//go:noescape
func lines(p unsafe.Pointer, size uintptr)

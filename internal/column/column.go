// Package column reads donburi's storage a component at a time, which is several times faster than by entries.
package column

import (
	"unsafe"

	"github.com/yohamta/donburi"
)

// Read returns the values of a component for as many rows of an archetype, from
// the given one on, as space holds. The result may be space, and must not be changed.
func Read(w donburi.World, c donburi.IComponentType, archetype, from int, space []unsafe.Pointer) []unsafe.Pointer {
	storage := w.StorageAccessor().Components.Storage(c)
	if direct {
		return valuesOf(unsafe.Pointer(storage), archetype)[from:][:len(space)]
	}
	return gather(storage.Component, archetype, from, space)
}

// gather is generic only because donburi's index types are internal.
func gather[Archetype, Row ~int](get func(Archetype, Row) unsafe.Pointer, archetype, from int, space []unsafe.Pointer) []unsafe.Pointer {
	for i := range space {
		space[i] = get(Archetype(archetype), Row(from+i))
	}
	return space
}

// Archetype returns a number that two entries of a world share if they have the same components.
func Archetype(e *donburi.Entry) int {
	if direct {
		return locate(e).archetype
	}
	for i, a := range e.World.Archetypes() {
		if a == e.Archetype() {
			return i
		}
	}
	return -1
}

// Selection is up to 64 entries of one archetype.
type Selection struct {
	// Entries is where the caller puts those to select.
	Entries [64]*donburi.Entry

	rows      [64]int
	values    [64]unsafe.Pointer
	count     int
	scattered bool
}

// Select selects the first n entries, up to one of another archetype, and returns how many that is.
// The world must keep its shape while they are read.
func (s *Selection) Select(n, archetype int) int {
	if !direct {
		for s.count = 0; s.count < n && Archetype(s.Entries[s.count]) == archetype; {
			s.count++
		}
		return s.count
	}
	next, scattered := locate(s.Entries[0]).row, 0
	for i, e := range s.Entries[:n] {
		at := locate(e)
		if at.archetype != archetype {
			n = i
			break
		}
		s.rows[i], scattered, next = at.row, scattered|(at.row^next), next+1
	}
	s.count, s.scattered = n, scattered != 0
	return n
}

// Read returns the entries' values of a component, until the next call. The result must not be changed.
func (s *Selection) Read(c donburi.IComponentType) []unsafe.Pointer {
	values, first := s.values[:s.count], s.Entries[0]
	if !direct {
		for i := range values {
			values[i] = s.Entries[i].Component(c)
		}
		return values
	}
	all := valuesOf(unsafe.Pointer(first.World.StorageAccessor().Components.Storage(c)), locate(first).archetype)
	if !s.scattered {
		return all[s.rows[0]:][:s.count]
	}
	for i := range values {
		values[i] = all[s.rows[i]]
	}
	return values
}

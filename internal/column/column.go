// Package column reads donburi's storage a component at a time, which is several times faster than by entries.
package column

import (
	"unsafe"

	"github.com/yohamta/donburi"
)

// Read returns the values of a component for as many rows of an archetype, from
// the given one on, as space holds. The result may be space, and must not be changed.
func Read(w donburi.World, c donburi.IComponentType, archetype, from int, space []unsafe.Pointer) []unsafe.Pointer {
	return gather(w.StorageAccessor().Components.Storage(c).Component, archetype, from, space)
}

// gather is generic only because donburi's index types are internal.
func gather[Archetype, Row ~int](get func(Archetype, Row) unsafe.Pointer, archetype, from int, space []unsafe.Pointer) []unsafe.Pointer {
	for i := range space {
		space[i] = get(Archetype(archetype), Row(from+i))
	}
	return space
}

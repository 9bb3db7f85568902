package column

import (
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/codec/schema"
)

// Read returns a component's values for len(buf) consecutive entities of an archetype, starting at row from.
// The result is either buf or donburi's own storage, and must not be changed.
func Read(w donburi.World, c donburi.IComponentType, archetype, from int, buf []*schema.Value) []*schema.Value {
	storage := w.StorageAccessor().Components.Storage(c)
	if direct {
		return columnsOf(storage)[archetype][from:][:len(buf)]
	}
	return gather(storage.Component, archetype, from, buf)
}

// Archetype returns a number that two entries of a world share if they have the same components.
func Archetype(e *donburi.Entry) int {
	if direct {
		return locate(e).archetype
	}
	return slices.Index(e.World.Archetypes(), e.Archetype())
}

// Row returns an entry's position in its archetype.
func Row(e *donburi.Entry) int {
	if direct {
		return locate(e).row
	}
	return slices.IndexFunc(e.Archetype().Entities(), func(other donburi.Entity) bool { return other.Id() == e.Id() })
}

// ReadRows is Read for any rows of an archetype. It fills buf, which has room for them, and returns that.
func ReadRows(w donburi.World, c donburi.IComponentType, archetype int, rows []int32, buf []*schema.Value) []*schema.Value {
	storage := w.StorageAccessor().Components.Storage(c)
	buf = buf[:len(rows)]
	if !direct {
		for i, row := range rows {
			gather(storage.Component, archetype, int(row), buf[i:i+1])
		}
		return buf
	}
	values := columnsOf(storage)[archetype]
	for i, row := range rows {
		buf[i] = values[row]
	}
	return buf
}

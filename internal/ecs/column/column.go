package column

import (
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/codec/schema"
)

// Read returns the values of a component for as many rows of an archetype, from
// the given one on, as space holds. The result may be space, and must not be changed.
func Read(w donburi.World, c donburi.IComponentType, archetype, from int, space []*schema.Value) []*schema.Value {
	storage := w.StorageAccessor().Components.Storage(c)
	if direct {
		return valuesOf(storage, archetype)[from:][:len(space)]
	}
	return gather(storage.Component, archetype, from, space)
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

// MaxSelection is the most entries in a [Selection].
const MaxSelection = 256

// Selection is entries of one archetype. The zero value is empty.
type Selection struct {
	entries   [MaxSelection]*donburi.Entry
	rows      [MaxSelection]int
	values    [MaxSelection]*schema.Value
	count     int
	scattered int // not 0 if a row does not follow the one before
}

// Reset empties the selection.
func (s *Selection) Reset() { s.count, s.scattered = 0, 0 }

// Len returns the number of entries.
func (s *Selection) Len() int { return s.count }

// Room returns where to put further entries, for Add.
func (s *Selection) Room() []*donburi.Entry { return s.entries[s.count:] }

// Add selects the first n entries in Room, up to one of another archetype, and returns
// how many that is. The world must keep its shape until Reset.
func (s *Selection) Add(n, archetype int) int {
	entries := s.Room()[:n]
	if !direct {
		if other := slices.IndexFunc(entries, func(e *donburi.Entry) bool { return Archetype(e) != archetype }); other >= 0 {
			n = other
		}
		s.count += n
		return n
	}
	rows, next, scattered := s.rows[s.count:][:n], locate(s.entries[0]).row+s.count, s.scattered
	for i, e := range entries {
		at := locate(e)
		if at.archetype != archetype {
			n = i
			break
		}
		rows[i], scattered, next = at.row, scattered|(at.row^next), next+1
	}
	s.count, s.scattered = s.count+n, scattered
	return n
}

// Read returns the entries' values of a component, until the next call. The result must not be changed.
func (s *Selection) Read(c donburi.IComponentType) []*schema.Value {
	values, first := s.values[:s.count], s.entries[0]
	if !direct {
		for i := range values {
			values[i] = Get(s.entries[i], c)
		}
		return values
	}
	all := valuesOf(first.World.StorageAccessor().Components.Storage(c), locate(first).archetype)
	if s.scattered == 0 {
		return all[s.rows[0]:][:s.count]
	}
	for i := range values {
		values[i] = all[s.rows[i]]
	}
	return values
}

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
		return valuesOf(storage, archetype)[from:][:len(buf)]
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

// MaxSelection is the most entries in a [Selection].
const MaxSelection = 256

// Selection is a batch of entries of one archetype, whose components are read together. The zero value is empty.
type Selection struct {
	entries   [MaxSelection]*donburi.Entry
	rows      [MaxSelection]int           // of each entry, in donburi's storage
	values    [MaxSelection]*schema.Value // the buffer for Read
	count     int
	scattered int // 0 as long as the rows are consecutive
}

// Reset empties the selection.
func (s *Selection) Reset() { s.count, s.scattered = 0, 0 }

// Len returns the number of entries.
func (s *Selection) Len() int { return s.count }

// Unused returns the unused part of the selection. Write entries to its start, and then call Add.
func (s *Selection) Unused() []*donburi.Entry { return s.entries[s.count:] }

// Add selects the first n entries of the unused part, but stops at one of another archetype. It returns how many it selected.
// Entities and components must not be added or removed until Reset.
func (s *Selection) Add(n, archetype int) int {
	entries := s.Unused()[:n]
	if !direct {
		if other := slices.IndexFunc(entries, func(e *donburi.Entry) bool { return Archetype(e) != archetype }); other >= 0 {
			n = other
		}
		s.count += n
		return n
	}
	rows, scattered := s.rows[s.count:][:n], s.scattered
	next := locate(s.entries[0]).row + s.count // the row that would be consecutive
	for i, e := range entries {
		at := locate(e)
		if at.archetype != archetype {
			n = i
			break
		}
		rows[i] = at.row
		scattered |= at.row ^ next
		next++
	}
	s.count += n
	s.scattered = scattered
	return n
}

// Read returns each selected entry's value of a component. The result is valid until the next call, and must not be changed.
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

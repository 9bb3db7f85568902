package plan

import "github.com/yohamta/donburi"

// ResourceEntry returns the entity that holds a resource, which it creates if need be.
func ResourceEntry(w donburi.World, c donburi.IComponentType) *donburi.Entry {
	for _, a := range w.Archetypes() {
		if a.Count() > 0 && a.ComponentTypes()[0] == c {
			return w.Entry(a.Entities()[0])
		}
	}
	return w.Entry(w.Create(c))
}

// Entry returns the entry of a live entity. Unlike the world's own methods, it is safe with a stale, null or foreign one.
func Entry(w donburi.World, e donburi.Entity) (*donburi.Entry, bool) {
	if !isValid(w, e) {
		return nil, false
	}
	return w.Entry(e), true
}

func isValid(w donburi.World, e donburi.Entity) bool {
	defer func() { _ = recover() }() // donburi indexes with the id unchecked
	return w.Valid(e)
}

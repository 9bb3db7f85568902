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

// Entry returns the entry of an entity in the world. Unlike the world's own methods, it is safe with a stale, null or foreign one.
func Entry(w donburi.World, e donburi.Entity) (entry *donburi.Entry, ok bool) {
	defer func() { _ = recover() }() // Valid indexes with the id unchecked
	if !w.Valid(e) {
		return nil, false
	}
	return w.Entry(e), true
}

// VisibleEntry is Entry, but also reports false for an entity whose despawn is pending, which the game must not see.
func VisibleEntry(w donburi.World, e donburi.Entity) (*donburi.Entry, bool) {
	entry, ok := Entry(w, e)
	if !ok {
		return nil, false
	}
	if m := MetaOf(entry); m != nil && m.PendingDespawn {
		return nil, false
	}
	return entry, true
}

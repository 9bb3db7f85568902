package hierarchy

import (
	"slices"
	"sync"

	"github.com/yohamta/donburi"
	"github.com/yohamta/donburi/features/transform"

	"github.com/oyako-net/oyako/internal/ecs/column"
)

// Donburi records a parent in three places: a flag in the child's transform, a pointer in a private
// component of the child, and a list in a private component of the parent. A game that assigns a
// whole transform changes the flag alone, so nothing here assumes that they agree.

// privateTypes returns those two private component types, which it finds by linking two entities in a scratch world.
var privateTypes = sync.OnceValues(func() (ofChild, ofParent donburi.IComponentType) {
	world := column.NewWorld()
	parent := world.Entry(world.Create(transform.Transform))
	child := world.Entry(world.Create(transform.Transform))
	transform.AppendChild(parent, child, false)
	return child.Archetype().ComponentTypes()[1], parent.Archetype().ComponentTypes()[1]
})

// DonburiTypes returns the component types that donburi adds to parents and children.
func DonburiTypes() []donburi.IComponentType {
	ofChild, ofParent := privateTypes()
	return []donburi.IComponentType{ofChild, ofParent}
}

// firstField returns the only field of one of the private components, or nil if the entity lacks that component.
func firstField[T any](e *donburi.Entry, c donburi.IComponentType) *T {
	if !e.HasComponent(c) {
		return nil
	}
	return column.Get(e, c).Reflect(c.Typ()).Field(0).Addr().Interface().(*T)
}

// parentPointer returns where a child keeps its parent, or nil.
func parentPointer(e *donburi.Entry) **donburi.Entry {
	ofChild, _ := privateTypes()
	return firstField[*donburi.Entry](e, ofChild)
}

// childList returns where a parent keeps its children, or nil.
func childList(e *donburi.Entry) *[]*donburi.Entry {
	_, ofParent := privateTypes()
	return firstField[[]*donburi.Entry](e, ofParent)
}

// parentOf returns an entity's parent as the game sees it, or nil.
func parentOf(e *donburi.Entry) *donburi.Entry {
	if !e.HasComponent(transform.Transform) {
		return nil
	}
	parent, _ := transform.GetParent(e)
	return parent
}

// pointsAt reports whether a child's pointer is to a parent, whatever its flag says.
func pointsAt(child, parent *donburi.Entry) bool {
	pointer := parentPointer(child)
	return pointer != nil && *pointer == parent
}

// detach leaves an entity that has a transform without any parent, and keeps its local values.
func detach(e *donburi.Entry) {
	transform.SetParent(e, nil, false) // sets only the flag, without which RemoveParent does nothing
	transform.RemoveParent(e, false)
}

// pointAt makes an entry the parent of an entity that has a transform, without adding that to the entry's children.
func pointAt(e, parent *donburi.Entry) {
	dropFromParent(e)
	ofChild, _ := privateTypes()
	e.AddComponent(ofChild)
	*parentPointer(e) = parent
	transform.SetParent(e, nil, false)
}

// dropFromParent takes a child off its parent's list. It never writes to the
// old list, since transform.RemoveRecursive may be ranging over that.
func dropFromParent(child *donburi.Entry) {
	parent := parentPointer(child)
	if parent == nil || !(*parent).Valid() {
		return
	}
	list := childList(*parent)
	if list == nil {
		return
	}
	switch i := slices.Index(*list, child); {
	case i == 0: // so that removing them all in order copies nothing
		*list = (*list)[1:]
	case i > 0:
		*list = slices.Concat((*list)[:i], (*list)[i+1:])
	}
}

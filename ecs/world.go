package ecs

import (
	"fmt"
	"reflect"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/ecs/column"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

func newType[T any]() *donburi.ComponentType[T] {
	if t := reflect.TypeFor[T](); t.Kind() == reflect.Interface {
		panic(fmt.Sprintf("ecs: %s is an interface, which donburi cannot hold; put it in a struct", t))
	}
	column.Globals.Lock()
	defer column.Globals.Unlock()
	return donburi.NewComponentType[T]()
}

func newTag(name string) *donburi.ComponentType[donburi.Tag] {
	column.Globals.Lock()
	defer column.Globals.Unlock()
	return donburi.NewTag(name)
}

// NewWorld is donburi.NewWorld, but safe to call from several goroutines at once.
// A server or client takes any donburi world, also one that is already in use.
func NewWorld() donburi.World { return column.NewWorld() }

// Entry returns the entry of a live entity. Unlike the world's own methods, it is
// safe when e is stale, null or out of the world's range, and then reports false.
//
// Keep entities, not entries: donburi reuses an entry for the next entity.
func Entry(w donburi.World, e donburi.Entity) (*donburi.Entry, bool) { return plan.VisibleEntry(w, e) }

package plan

import (
	"errors"
	"reflect"
	"slices"

	"github.com/yohamta/donburi"
)

// This file names the mistakes that a game can make in more than one public package.

var (
	// ErrNestedUpdate is the error of an Update that was called while one is running.
	ErrNestedUpdate = errors.New("an Update is running already; call it from one loop, and never from a system or callback")
	// ErrWorldTaken is the error of an Update after another instance has taken the world.
	ErrWorldTaken = errors.New("another server or client has been started on this world; give each one of its own, from ecs.NewWorld")
)

// The errors of arguments that are missing.
var (
	ErrNilGame  = errors.New("the game is nil or zero; make one with ecs.NewGame")
	ErrNilWorld = errors.New("the world is nil; make one with ecs.NewWorld")
	ErrNilConn  = errors.New("the connection is nil; check the error of the call that should have made it")
)

// IsNil reports whether an interface is nil or holds a nil pointer, as it does after a constructor's error was ignored.
func IsNil(v any) bool {
	value := reflect.ValueOf(v)
	return v == nil || value.Kind() == reflect.Pointer && value.IsNil()
}

// MustBeComponents panics if a component or kind that a function was given is nil.
func MustBeComponents(function string, components []donburi.IComponentType) {
	if slices.ContainsFunc(components, func(c donburi.IComponentType) bool { return IsNil(c) }) {
		panic(function + " was given a nil component or kind; declare it before it is used")
	}
}

// MustBeOwnEntry is MustBeEntry, and also panics if the entry is a client's copy in another world.
func (inst *Instance) MustBeOwnEntry(function string, e *donburi.Entry) {
	MustBeEntry(function, e)
	if e.World.Id() == inst.World.Id() {
		return
	}
	if m := LiveMeta(e); m != nil && m.Instance != nil && !m.Instance.IsServer {
		panic(function + " was given an entry of a client's world that is not this side's; find this side's entry with Entry(ecs.ID(e))")
	}
}

// MustBeEntry panics if an entry that a function was given is nil.
func MustBeEntry(function string, e *donburi.Entry) {
	if e == nil {
		panic(function + " was given a nil entry; check that the entity was found")
	}
}

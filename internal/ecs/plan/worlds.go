package plan

import (
	"runtime"
	"sync"
	"weak"

	"github.com/yohamta/donburi"
)

// worldUsers maps a worldKey to a weak pointer to the instance that last took that world. It keeps neither alive.
// The instance cannot be noted in the world itself, where the game would see an entity that it has not made.
var worldUsers sync.Map

// worldKey identifies a world, also through a type that wraps it. Donburi's own ids repeat if goroutines make worlds at once.
func worldKey(w donburi.World) any { return weak.Make(w.StorageAccessor().Index) }

// TakeWorld makes the instance its world's only user. An earlier one may simply have been
// dropped, so that is no mistake yet; it is if that one is updated again. See WorldTaken.
func (inst *Instance) TakeWorld() {
	key := worldKey(inst.World)
	earlier, known := worldUsers.Swap(key, weak.Make(inst))
	if !known {
		runtime.AddCleanup(inst.World.StorageAccessor().Index, worldUsers.Delete, key)
		return
	}
	if user := earlier.(weak.Pointer[Instance]).Value(); user != nil {
		user.worldTaken.Store(true)
	}
}

// WorldTaken reports whether a later instance has taken the world.
func (inst *Instance) WorldTaken() bool { return inst.worldTaken.Load() }

package ecs

import (
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// Side is a server or a client, as the sender of a message. It is a [*Tick], or package replication's Server or Client.
type Side interface{ hasInstance }

// hasInstance keeps the internal package's name out of Side's documentation.
type hasInstance = plan.HasInstance

// Tick gives a system or a message handler access to the side that runs it.
// It is valid only until that function returns, and only on its goroutine.
type Tick plan.Tick

func (t *Tick) inst() *plan.Instance { return (*plan.Tick)(t).Instance() }

func tickOf(inst *plan.Instance) *Tick { return (*Tick)(&inst.Tick) }

// World returns the world that the system runs on.
func (t *Tick) World() donburi.World { return t.inst().World }

// Number returns the tick's number, which is the same on both sides. Between ticks it returns the last tick's.
// It stands still while the game is paused.
func (t *Tick) Number() int64 { return t.inst().Pace.NumberOf(t.inst().Pass.Tick) }

// Seconds returns the length of a tick, or in a frame system the time since the last frame.
func (t *Tick) Seconds() float32 { return t.inst().Pass.Seconds }

// IsServer reports whether the system runs on the server.
func (t *Tick) IsServer() bool { return t.inst().IsServer }

// Self returns the player whose client the system runs on, or [Nobody] on the server.
func (t *Tick) Self() PeerID { return PeerID(t.inst().Self) }

// IsReplay reports whether this tick has run before and is running again after a correction. It is true in a rewind system too.
func (t *Tick) IsReplay() bool {
	return t.inst().Pass.Mode == plan.Replay || t.inst().Pass.Mode == plan.Rewind
}

// Spawn creates a replicated entity from a [Kind], components, or both. On the server the entity has no owner.
//
// On a client, an entity of a [ClientSpawned] kind belongs to that player. Any other lasts only until the end of the tick.
// For a projectile in a shared system, use systems.SpawnPredicted.
func (t *Tick) Spawn(components ...donburi.IComponentType) *donburi.Entry {
	return t.inst().Driver.Spawn(components, 0, 0)
}

// Despawn removes an entity. On a client it removes a replicated entity only in two cases: the client spawned it,
// or the client predicts it. In the second case the entity comes back if the server disagrees.
// It does nothing to an entity that has been removed already, and panics if e is nil.
func (t *Tick) Despawn(e *donburi.Entry) {
	t.inst().MustBeOwnEntry("Despawn", e)
	t.inst().Driver.Despawn(e)
}

// Entry follows a reference. It reports false if this side does not have the entity.
func (t *Tick) Entry(e donburi.Entity) (*donburi.Entry, bool) {
	entry, ok := Entry(t.inst().World, e)
	if ok {
		t.markAccessed(plan.MetaOf(entry))
	}
	return entry, ok
}

package ecs

import (
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// Side is a place from which messages are sent: a [*Tick], or package replication's server or client.
type Side interface{ hasInstance }

type hasInstance = plan.HasInstance

// Tick is what a system or a message handler is given. It is valid until that returns, on that goroutine.
type Tick plan.Tick

func (t *Tick) inst() *plan.Instance { return (*plan.Tick)(t).Instance() }

func tickOf(inst *plan.Instance) *Tick { return (*Tick)(&inst.Tick) }

// World returns the world that the system runs on.
func (t *Tick) World() donburi.World { return t.inst().World }

// Number returns the tick's number, which both sides count alike. Between ticks it is the last one's.
func (t *Tick) Number() int64 { return t.inst().Pass.Tick }

// Seconds returns the length of a tick, or in a frame system the time since the last frame.
func (t *Tick) Seconds() float32 { return t.inst().Pass.Seconds }

// IsServer reports whether the system runs on the server.
func (t *Tick) IsServer() bool { return t.inst().IsServer }

// Self returns the player whose client the system runs on, or [Nobody] on the server.
func (t *Tick) Self() PeerID { return PeerID(t.inst().Self) }

// IsReplay reports whether this tick has run before and is running again after a correction.
func (t *Tick) IsReplay() bool { return t.inst().Pass.Mode == plan.Replay }

// Spawn creates a replicated entity from a [Kind], components, or both. On the server it is nobody's.
// On a client it lasts only until the end of the tick, unless its kind is [ClientSpawned], which makes it that player's.
// For a projectile in a shared system, use systems.SpawnPredicted.
func (t *Tick) Spawn(components ...donburi.IComponentType) *donburi.Entry {
	return t.inst().Driver.Spawn(components, 0, 0)
}

// Despawn removes an entity. A client removes a replicated one only if it spawned
// it, or for the time being if it predicts it; any other it leaves to the server.
func (t *Tick) Despawn(e *donburi.Entry) { t.inst().Driver.Despawn(e) }

// Entry follows a reference. It reports false if this side does not have the entity.
func (t *Tick) Entry(e donburi.Entity) (*donburi.Entry, bool) {
	entry, ok := Entry(t.inst().World, e)
	if ok {
		t.touch(plan.MetaOf(entry))
	}
	return entry, ok
}

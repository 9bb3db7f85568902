package ecs

import (
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// Dormant makes the kind's entities start dormant, however they are created. See [SetDormant].
func Dormant() KindOption { return kindOption(func(k *kindDecl) { k.Dormant = true }) }

// SetDormant makes an entity dormant, or wakes it. The server reads an awake entity at every snapshot, to find what has
// changed. It reads a dormant one at the next snapshot, and from then on only after [MarkChanged], so that it costs nothing.
// Systems and clients treat a dormant entity like any other.
//
// An entity stays awake for as long as a player owns it, or it has a component with systems.Simulate, or a seat and
// a pose of systems.Attach.
//
// SetDormant may be called inside a loop over the server's entities. To one that donburi's Create has made, and that the
// server has yet to adopt, it adds a component, as [SetOwner] does. It does nothing on a client, or to a removed entity.
func SetDormant(e *donburi.Entry, dormant bool) {
	plan.MustBeEntry("SetDormant", e)
	if !e.Valid() {
		return
	}
	wanted := plan.WantsAwake
	if dormant {
		wanted = plan.WantsDormant
	}
	if m := plan.MetaOf(e); m == nil {
		donburi.Add(e, plan.PendingDormancyType, new(wanted))
	} else {
		m.Dormancy = wanted
		m.NoteMetaChange()
	}
}

// MarkChanged has a dormant entity read once, at the next snapshot. Call it whenever you write, add or remove one of
// its replicated components, or systems.Global. Spawning, despawning, [SetOwner] and systems.Teleport need no mark.
// The inspector's CheckSystems finds a mark that was forgotten.
//
// It does nothing on a client, or to an entity that is awake or has been removed.
func MarkChanged(e *donburi.Entry) {
	plan.MustBeEntry("MarkChanged", e)
	if m := plan.LiveMeta(e); m != nil {
		m.MarkChanged()
	}
}

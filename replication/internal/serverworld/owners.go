package serverworld

import (
	"slices"

	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// This file releases the entities whose owner has gone. It takes time by their number, and not by the size of the world.

// ReleaseOwned releases the entities of a client that has been removed.
func (w *World) ReleaseOwned(c *Client) {
	w.Adopt()
	for _, m := range w.inst.TakeHandedOver() {
		owner := w.clients[m.Owner]
		if m.Owner == c.ID {
			owner = c
		}
		if owner != nil && m.ID != 0 {
			owner.gained = append(owner.gained, plan.Index(m.ID))
		}
	}
	w.release(slices.AppendSeq(c.gained, c.Viewer.Owned()), func(owner uint32) bool { return owner == c.ID })
}

// ReleaseOrphans releases the entities whose owner was not a client at the last snapshot.
// In playback they stay, since their owners are the recorded game's players.
func (w *World) ReleaseOrphans() {
	if w.Playback == nil {
		w.release(w.orphans, func(owner uint32) bool { return owner != 0 && w.clients[owner] == nil })
	}
}

// release despawns, in order of index, those of some entities whose owner has gone. One whose
// kind outlives its owner, or whose owner has never been a player, becomes nobody's instead.
// It leaves those that wait for an owner with a key.
func (w *World) release(indices []uint32, gone func(owner uint32) bool) {
	slices.Sort(indices)
	for _, index := range slices.Compact(indices) {
		switch e := w.entities[index]; {
		case !w.inst.World.Valid(e.entity) || !gone(e.meta.Owner) || w.waitsForOwner(e.meta):
		case e.meta.Kind.OutlivesOwner, e.meta.Owner > w.LastPeerID:
			e.meta.Owner = 0
		default:
			w.Despawn(w.inst.World.Entry(e.entity))
		}
	}
}

// forgetHandovers starts a snapshot, which finds every owned entity anew.
func (w *World) forgetHandovers() {
	w.inst.TakeHandedOver()
	w.orphans = w.orphans[:0]
}

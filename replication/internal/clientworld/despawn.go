package clientworld

import (
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// This file takes entities out of the world. Lifetimes decides when.

// Reason is why an entity leaves the world. See replication.DepartureReason, which has the same values.
type Reason uint8

// The reasons.
const (
	Despawned Reason = iota
	LeftView
	LevelChanged
	Unconfirmed
)

// despawn removes the entity for good. A resource keeps its entry and its last value.
func (r *replica) despawn(reason Reason) {
	l := &r.world.Lifetimes
	if !l.beginDespawn(r, reason) {
		return
	}
	r.finishDespawn()
	if last := len(l.despawning) - 1; last >= 0 && l.despawning[last] == r {
		l.despawning[last] = nil
		l.despawning = l.despawning[:last]
	}
}

// beginDespawn notes that an entity is to go now, and reports false if that was known. It calls no game code.
func (l *Lifetimes) beginDespawn(r *replica, reason Reason) bool {
	if r.gone || r.despawning {
		return false
	}
	r.despawning, r.reason = true, reason
	l.despawning = append(l.despawning, r)
	return true
}

// finishDespawn tells the game, and removes the entity. If a callback panics, another call goes on with the next.
func (r *replica) finishDespawn() {
	if r.gone {
		return
	}
	r.stopPredicting()
	if r.entry != nil && r.isResource() {
		r.meta.ID = 0
	} else if r.entry != nil {
		r.world.Events.announceDespawn(r)
		if r.entry != nil { // unless a callback has removed it
			r.removing = true
			r.entry.World.Remove(r.entity)
		}
	}
	r.releaseEntry()
	r.world.Entities.remove(r)
}

// FinishDespawns removes the entities of a level that has ended, and any whose despawn a callback's panic has cut short.
func (l *Lifetimes) FinishDespawns() {
	if len(l.despawning) > 0 {
		l.world.Events.Flush()
	}
	for i := 0; i < len(l.despawning); i++ {
		l.despawning[i].finishDespawn()
	}
	if l.endingLevel {
		l.world.Spawner.removeTemporary()
		l.world.references.resolve()
	}
	clear(l.despawning)
	l.despawning, l.endingLevel = l.despawning[:0], false
}

// releaseEntry ends all that is done with the entry, and leaves that as it is.
func (r *replica) releaseEntry() {
	if r.predicted != nil {
		r.predicted.Drop()
	}
	for _, write := range r.writes {
		write.end()
	}
	if r.interp != nil {
		r.interp.Unbind()
	}
	if r.inColumns {
		r.world.columns.unplace(r)
	}
	r.entry, r.predicted, r.writes = nil, nil, nil
	r.meta.PendingDespawn = false
	r.world.references.noteDeparture(r)
}

// onRemove hears of every removal from a donburi world. If the game removes an entity that is not its to remove, it comes back.
// Donburi never forgets a callback, so this one is no method: it must not keep an old client alive.
func onRemove(world donburi.World, e donburi.Entity) {
	meta := plan.MetaOf(world.Entry(e))
	if meta == nil {
		return
	}
	r, ok := meta.State.(*replica)
	if !ok || r.entry == nil || r.removing {
		return
	}
	w := r.world
	r.releaseEntry()
	switch {
	case r.isClientSpawned():
		w.Spawner.sendDespawn(r)
		w.Entities.remove(r)
	case r.Shape == nil || r.leaving || r.despawning:
		w.Entities.remove(r)
	default:
		w.Lifetimes.arriving = append(w.Lifetimes.arriving, r)
	}
}

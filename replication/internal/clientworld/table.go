package clientworld

import (
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// ReplicaTable finds replicas: by id, by entry, by spawn key, and those that this client owns.
type ReplicaTable struct {
	inst       *plan.Instance
	byIndex    []indexState
	byAlias    map[uint32]*replica // provisional ones, by the id without a generation that references to them use meanwhile
	bySpawnKey map[uint32]*replica // those that this client has spawned
	leaving    []*replica          // they wait to be despawned, and a later entity may have their index already
	owned      []*replica          // in the order in which they became this client's
	families   families
}

// indexState is what a client knows of one entity index.
type indexState struct {
	replica        *replica
	seen           seenIDs
	ignored        uint32 // an id whose records are to be ignored
	givenUp        uint32 // the id of a client spawn that this client has despawned; it outlasts the level, which may keep the entity
	headerSnapshot int64  // an upper bound on the last snapshot that spawned or removed an entity here
}

// at returns the state of an id's index, until the next call.
func (t *ReplicaTable) at(id uint32) *indexState {
	index := int(plan.Index(id))
	if missing := index + 1 - len(t.byIndex); missing > 0 {
		t.byIndex = append(t.byIndex, make([]indexState, missing)...)
	}
	return &t.byIndex[index]
}

// ignores reports whether this client does without the entity with an id, although the server may still send it.
func (t *ReplicaTable) ignores(id uint32) bool {
	state := t.at(id)
	return state.ignored == id || state.givenUp == id
}

// find returns the replica with an id or alias, or nil.
func (t *ReplicaTable) find(id uint32) *replica {
	index := int(plan.Index(id))
	switch {
	case id == uint32(index):
		return t.byAlias[id]
	case index < len(t.byIndex) && t.byIndex[index].replica != nil && t.byIndex[index].replica.ID == id:
		return t.byIndex[index].replica
	}
	for _, r := range t.leaving {
		if r.ID == id && !r.gone {
			return r
		}
	}
	return nil
}

// of returns an entry's replica, or nil if it has none.
func (t *ReplicaTable) of(e *donburi.Entry) *replica {
	if meta := plan.MetaOf(e); meta != nil && meta.Instance == t.inst {
		return meta.State.(*replica)
	}
	return nil
}

// provisional returns the entity that this client has spawned with a key, unless the server has confirmed it.
func (t *ReplicaTable) provisional(key uint32) *replica {
	if r := t.bySpawnKey[key]; r != nil && r.Shape == nil {
		return r
	}
	return nil
}

// Entry returns the entity with an id, if it is in the world.
func (t *ReplicaTable) Entry(id uint32) (*donburi.Entry, bool) {
	if r := t.find(id); r != nil && r.entry != nil {
		return r.liveEntry(), true
	}
	return nil, false
}

// MessageTarget is Entry, but the entity has all its components even if its despawn has been predicted.
func (t *ReplicaTable) MessageTarget(id uint32) (*donburi.Entry, bool) {
	if r := t.find(id); r != nil {
		r.reveal()
	}
	return t.Entry(id)
}

// Mine returns the first of this client's entities that matches.
func (t *ReplicaTable) Mine(matches func(*donburi.Entry) bool) (*donburi.Entry, bool) {
	t.owned = slices.DeleteFunc(t.owned, func(r *replica) bool { return r.gone || !r.meta.Mine() })
	for _, r := range t.owned {
		if r.entry != nil && !r.meta.PendingDespawn && matches(r.liveEntry()) {
			return r.entry, true
		}
	}
	return nil, false
}

// addOwned also drops those that have gone whenever the list is full, since a game may never call Mine.
func (t *ReplicaTable) addOwned(r *replica) {
	if len(t.owned) == cap(t.owned) {
		t.owned = slices.DeleteFunc(t.owned, func(r *replica) bool { return r.gone })
	}
	t.owned = append(t.owned, r)
}

// remove forgets a replica for good.
func (t *ReplicaTable) remove(r *replica) {
	r.gone = true
	r.world.columns.drop(r)
	r.world.columns.releaseSlot(r)
	t.families.remove(r)
	if index := int(plan.Index(r.ID)); index < len(t.byIndex) && t.byIndex[index].replica == r {
		t.byIndex[index].replica = nil
	}
	if t.bySpawnKey[r.meta.SpawnKey] == r {
		delete(t.bySpawnKey, r.meta.SpawnKey)
	}
	delete(t.byAlias, r.alias)
}

// generations is how many ids an index has, in turn. Generation 0 is never used.
const generations = 1<<(32-plan.IndexBits) - 1

// seenIDs remembers which of an index's last 64 entities a client has had,
// since word of a short-lived entity may come after its index has been reused.
type seenIDs struct {
	last uint32 // an id
	had  uint64 // a bit for each generation, from last's backwards
}

// generationsBetween returns by how many generations an id is later than another.
func generationsBetween(earlier, later uint32) uint32 {
	return (later>>plan.IndexBits + generations - earlier>>plan.IndexBits) % generations
}

func (s *seenIDs) add(id uint32) {
	s.had = s.had<<generationsBetween(s.last, id) | 1
	s.last = id
}

func (s *seenIDs) has(id uint32) bool { return s.had>>generationsBetween(id, s.last)&1 != 0 }

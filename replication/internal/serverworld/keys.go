package serverworld

import (
	"maps"
	"slices"
	"time"

	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// This file remembers the players who have a lasting key, whether or not they are here.

// KeyedPlayer is a player who has been admitted with a key. It has the same id whenever it comes.
type KeyedPlayer struct {
	ID  uint32
	Key string
}

// keyedPlayers finds them by key and by id.
type keyedPlayers struct {
	all   []KeyedPlayer // only ever appended to, so that a save can share it
	byKey map[string]uint32
	byID  map[uint32]bool

	// expected are those who were in the game when it was saved. Until expectedUntil they keep their places and all their entities.
	expected      map[uint32]bool
	expectedUntil time.Duration
	onAbsent      func(KeyedPlayer) // for each of them who has not come by then
}

// AddKey notes that a player has a key.
func (w *World) AddKey(p KeyedPlayer) {
	k := &w.keyed
	if k.byKey == nil {
		k.byKey, k.byID = map[string]uint32{}, map[uint32]bool{}
	}
	k.all = append(k.all, p)
	k.byKey[p.Key], k.byID[p.ID] = p.ID, true
}

// KeyedPlayers lists all who have ever had a key here. The list must not be changed.
func (w *World) KeyedPlayers() []KeyedPlayer { return w.keyed.all }

// IDOfKey returns the id of the player with a key, or 0 if it has never come.
func (w *World) IDOfKey(key string) uint32 { return w.keyed.byKey[key] }

// Expect keeps the places and entities of some keyed players for the grace period. OnAbsent is for those who do not come in it.
func (w *World) Expect(ids []uint32, onAbsent func(KeyedPlayer)) {
	k := &w.keyed
	k.expected, k.expectedUntil, k.onAbsent = map[uint32]bool{}, w.inst.Now+w.Grace, onAbsent
	for _, id := range ids {
		k.expected[id] = true
	}
}

// Expected returns the ids of the players for whom places are kept, as a set that must not be changed.
func (w *World) Expected() map[uint32]bool { return w.keyed.expected }

// ExpireExpected gives up the kept places if the grace period is over, and returns a call of onAbsent for each.
// The next snapshot releases those players' entities.
func (w *World) ExpireExpected() (calls []func()) {
	k := &w.keyed
	if len(k.expected) == 0 || w.inst.Now < k.expectedUntil {
		return nil
	}
	for _, p := range k.all {
		if k.expected[p.ID] {
			calls = append(calls, func() { k.onAbsent(p) })
		}
	}
	k.expected = nil
	return calls
}

// waitsForOwner reports whether an entity stays its owner's while that is not a client.
func (w *World) waitsForOwner(m *plan.Meta) bool {
	return w.keyed.byID[m.Owner] && (m.Kind.OutlivesOwner || w.Expected()[m.Owner])
}

// KeyedInGame returns the ids of the keyed players who are clients or are expected, ascending.
func (w *World) KeyedInGame() []uint32 {
	ids := slices.Collect(maps.Keys(w.Expected()))
	for _, c := range w.Clients {
		if w.keyed.byID[c.ID] {
			ids = append(ids, c.ID)
		}
	}
	slices.Sort(ids)
	return ids
}

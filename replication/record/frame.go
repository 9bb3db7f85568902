package record

import (
	"cmp"
	"iter"
	"slices"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication/record/format"
)

func countLevelChanges(events []format.Event) (n int) {
	for _, e := range events {
		if e.Message == format.LevelChange {
			n++
		}
	}
	return n
}

// pairByID yields each id's entity in two frames, in ascending order, with nil where a frame lacks it.
func pairByID(before, after []*format.Entity) iter.Seq2[*format.Entity, *format.Entity] {
	return func(yield func(old, cur *format.Entity) bool) {
		for len(before)+len(after) > 0 {
			var old, cur *format.Entity
			if len(after) == 0 || len(before) > 0 && before[0].ID <= after[0].ID {
				old, before = before[0], before[1:]
			}
			if len(after) > 0 && (old == nil || old.ID == after[0].ID) {
				cur, after = after[0], after[1:]
			}
			if !yield(old, cur) {
				return
			}
		}
	}
}

// sameDescription reports whether two entities have the same owner, kind and components.
func sameDescription(e, other *format.Entity) bool {
	return e.Owner == other.Owner && e.Kind == other.Kind && slices.Equal(e.Components, other.Components)
}

// fieldsOf yields the field of each of an entity's values.
func fieldsOf(h *format.Header, e *format.Entity) iter.Seq2[int, *format.Field] {
	return func(yield func(int, *format.Field) bool) {
		n := 0
		for _, c := range e.Components {
			for i := range h.Components[c].Fields {
				if !yield(n, &h.Components[c].Fields[i]) {
					return
				}
				n++
			}
		}
	}
}

// findEntity returns the one with an id among a frame's entities, or nil.
func findEntity(entities []*format.Entity, id ecs.NetID) *format.Entity {
	i, ok := slices.BinarySearchFunc(entities, id, func(e *format.Entity, id ecs.NetID) int { return cmp.Compare(e.ID, id) })
	if !ok {
		return nil
	}
	return entities[i]
}

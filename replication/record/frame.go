package record

import (
	"iter"
	"slices"

	"github.com/oyako-net/oyako/replication/record/format"
)

func levelChanges(f *format.Frame) (n int) {
	for _, e := range f.Events {
		if e.Message == format.LevelChange {
			n++
		}
	}
	return n
}

// pairs yields the entities of two frames by id, with nil for one that a frame lacks.
func pairs(before, after []*format.Entity) iter.Seq2[*format.Entity, *format.Entity] {
	return func(yield func(was, is *format.Entity) bool) {
		for len(before)+len(after) > 0 {
			var was, is *format.Entity
			if len(after) == 0 || len(before) > 0 && before[0].ID <= after[0].ID {
				was, before = before[0], before[1:]
			}
			if len(after) > 0 && (was == nil || was.ID == after[0].ID) {
				is, after = after[0], after[1:]
			}
			if !yield(was, is) {
				return
			}
		}
	}
}

// alike reports whether two entities differ in no more than their values.
func alike(e, other *format.Entity) bool {
	return e.Owner == other.Owner && e.Kind == other.Kind && slices.Equal(e.Components, other.Components)
}

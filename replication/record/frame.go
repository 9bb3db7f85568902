package record

import (
	"iter"
	"slices"

	"github.com/oyako-net/oyako/ecs"
)

// Frame is a game at one snapshot, as an observer of everything is sent it. Frames
// share the entities that have not changed between them, so change nothing in one.
type Frame struct {
	Tick  int64
	Level string
	// Entities are in ascending order of id.
	Entities []*Entity
	// Events are what has happened since the frame before, in order.
	Events []Event
}

// Entity is one entity in a frame.
type Entity struct {
	ID    ecs.NetID
	Owner ecs.PeerID
	// Kind and Components, which ascend, are indices into the header's lists.
	Kind       int
	Components []int
	// Values holds the first component's fields, then the second's, and so on.
	Values []Value
	// Teleported says that its move since the frame before is not to be blended.
	Teleported bool
}

// Value is what a field holds. Its [Type] says in which of the two.
type Value struct {
	Number int64
	Bytes  string
}

// LevelChange is the Message of an event that is none.
const LevelChange = -1

// Event is a message or a change of level.
type Event struct {
	// Message is an index into the header's list, or [LevelChange].
	Message int
	// Target is the entity that a message was sent to, or 0 if it was sent to all.
	Target ecs.NetID
	// Body is the message, as a [Packed] value, or the level's name.
	Body string
}

func (f *Frame) levelChanges() (n int) {
	for _, e := range f.Events {
		if e.Message == LevelChange {
			n++
		}
	}
	return n
}

// pairs yields the entities of two frames by id, with nil for one that a frame lacks.
func pairs(before, after []*Entity) iter.Seq2[*Entity, *Entity] {
	return func(yield func(was, is *Entity) bool) {
		for len(before)+len(after) > 0 {
			var was, is *Entity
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
func (e *Entity) alike(other *Entity) bool {
	return e.Owner == other.Owner && e.Kind == other.Kind && slices.Equal(e.Components, other.Components)
}

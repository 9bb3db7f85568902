package format

import "github.com/oyako-net/oyako/ecs"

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

// Value is what a field holds. The field's [Type] says which of the two members is used.
type Value struct {
	Number int64
	Bytes  string
}

// LevelChange is the Message of an event that is a change of level.
const LevelChange = -1

// Event is a message or a change of level.
type Event struct {
	// Message is an index into the header's list, or [LevelChange].
	Message int
	// Target is the entity that a message was sent to, or 0 if it was sent to all.
	Target ecs.NetID
	// Body is the message, as a [MessagePack] value, or the level's name.
	Body string
}

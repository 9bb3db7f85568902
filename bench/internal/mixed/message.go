package mixed

import "github.com/oyako-net/oyako/bench/internal/crowd"

// Message is one tick's changes, as a general-purpose serializer sends them on a reliable, ordered stream. An entity's first
// row spawns it. Ids are the server's donburi ids, and one that is despawned may be spawned again in the same message.
type Message struct {
	Despawned []uint32
	Walkers   []crowd.Row
	Bodies    []BodyRow
	Shots     []ShotRow
	Props     []PropRow
	Chests    []ChestRow
	// Names are apart from their walkers' rows, so that a step does not send them again.
	Names []NameRow
	// Toggled have gained or lost the tag.
	Toggled []uint32
}

// BodyRow is a body's position and quaternion.
type BodyRow struct {
	ID             uint32
	X, Y, Z        float32
	QX, QY, QZ, QW float32
}

// ShotRow is a shot's values.
type ShotRow struct {
	ID           uint32
	X, Y, VX, VY float32
	Damage       uint8
}

// PropRow is a prop's values.
type PropRow struct {
	ID            uint32
	X, Y, Heading float32
	Model         uint8
}

// ChestRow is a chest's position and all its items.
type ChestRow struct {
	ID    uint32
	X, Y  float32
	Items []Item
}

// NameRow is what a named walker has beyond the others.
type NameRow struct {
	ID, Target uint32
	Name       string
}

// Format is a general-purpose serializer of messages.
type Format interface {
	// Append encodes a message.
	Append(dst []byte, m *Message) ([]byte, error)
	// Decode overwrites a message, and reuses its slices.
	Decode(payload []byte, m *Message) error
}

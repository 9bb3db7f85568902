package plan

import (
	"reflect"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/codec/schema"
)

// Driver is what systems need from the side that runs them. The server and the client each implement it.
type Driver interface {
	// Spawn creates a replicated entity. If its owner predicts it, both sides give the same key; otherwise 0.
	Spawn(components []donburi.IComponentType, owner, key uint32) *donburi.Entry
	// Despawn removes an entity.
	Despawn(e *donburi.Entry)
	// MarkAccessed says that a client's system has had a replicated entity in hand.
	MarkAccessed(m *Meta)
	// EnterShared and LeaveShared surround each run of consecutive shared systems.
	EnterShared()
	LeaveShared()
	// Interact says that the local player's input has reached an entity.
	Interact(m *Meta)
	// Teleport says that an entity's move in this tick is not to be blended.
	Teleport(m *Meta)
	// Recall writes what observers are shown of a component at a time, if that is still known.
	Recall(m *Meta, p *ComponentSpec, tick float64, value *schema.Value) bool
	// Confirmed writes the server's newest value of a component, if this is a client and has one.
	Confirmed(m *Meta, p *ComponentSpec, value *schema.Value)
	// Send queues the message that value points to.
	Send(m *Message, to Address, value reflect.Value) error
}

package plan

import (
	"reflect"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/codec/schema"
)

// Driver is what systems need from the side that runs them. The server and the client each implement it.
type Driver interface {
	// Spawn creates a replicated entity. Key is its Meta.SpawnKey if the owner predicts the spawn, and otherwise 0.
	Spawn(components []donburi.IComponentType, owner, key uint32) *donburi.Entry
	// Despawn removes an entity.
	Despawn(e *donburi.Entry)
	// MarkAccessed notes that a client's system was handed an entity. The client undoes writes to what it does not simulate.
	MarkAccessed(m *Meta)
	// EnterShared and LeaveShared are called before and after each sequence of consecutive shared systems.
	EnterShared()
	LeaveShared()
	// Interact starts or prolongs a client's prediction of an entity's interactive components.
	Interact(m *Meta)
	// Teleport makes an entity's move in this tick show as a jump.
	Teleport(m *Meta)
	// Recall writes to value what observers are shown of a component at a past tick. It reports whether that is known.
	Recall(m *Meta, p *ComponentSpec, tick float64, value *schema.Value) bool
	// RecallOwn writes to value the floats of a predicted component as its owner is shown them at a past tick, if they are known.
	RecallOwn(m *Meta, p *ComponentSpec, tick float64, value *schema.Value)
	// Confirmed writes to value the server's newest value of a component, if this is a client and has one.
	Confirmed(m *Meta, p *ComponentSpec, value *schema.Value)
	// Send queues the message that value points to.
	Send(m *Message, to Address, value reflect.Value) error
}

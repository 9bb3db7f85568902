package plan

import (
	"github.com/yohamta/donburi"
)

// Site is one world that runs a plan, as a server or as a client.
type Site struct {
	*Plan
	World    donburi.World
	IsServer bool
	Self     uint32 // a client's peer id; 0 until it has joined

	// Run runs the systems of one step. Package ecs provides it.
	Run func(Step)
	// Driver is package replication's end.
	Driver Driver
}

// Step is one pass over the systems.
type Step struct {
	Tick    int64
	Seconds float32
	Mode    Mode
}

// Mode selects the systems of a step.
type Mode uint8

// The modes.
const (
	Live   Mode = iota // a tick, for the first time
	Replay             // a tick again, after a correction
	Frame              // a client's display
)

// Driver is what systems need from the server or client that runs them.
type Driver interface {
	// Spawn creates a replicated entity.
	Spawn(components []donburi.IComponentType) *donburi.Entry
	// Despawn removes an entity.
	Despawn(e *donburi.Entry)
	// Touch says that a client's system has had a replicated entity in hand.
	Touch(m *Meta)
	// EnterShared and LeaveShared surround each run of consecutive shared systems.
	EnterShared()
	LeaveShared()
}

// Meta is the component that marks an entity as replicated. It also keeps the
// entity from ever losing its last component, which donburi cannot bear.
type Meta struct {
	Site  *Site
	Kind  *Kind
	ID    uint32
	Owner uint32

	// On a client: whether any of the entity's components is predicted, or interpolated.
	Predicted, Interpolated bool
}

// Mine reports whether the entity belongs to this side: a client's own, or on the server nobody's.
func (m *Meta) Mine() bool { return m.Owner == m.Site.Self }

var (
	// MetaType is the component type of Meta.
	MetaType = donburi.NewComponentType[Meta]().SetName("oyako.Meta")
	// ClaimType holds the owner of an entity that the server has yet to notice.
	ClaimType = donburi.NewComponentType[uint32]().SetName("oyako.Claim")
)

// MetaOf returns an entity's Meta, or nil if it is not replicated.
func MetaOf(e *donburi.Entry) *Meta {
	if !e.HasComponent(MetaType) {
		return nil
	}
	return MetaType.Get(e)
}

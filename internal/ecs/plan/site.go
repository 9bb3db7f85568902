package plan

import (
	"reflect"
	"time"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/codec/schema"
)

// Binder prepares a world to run a game.
type Binder func(donburi.World) (*Instance, error)

// Instance is one world that runs a plan, as a server or as a client.
type Instance struct {
	*Plan
	World    donburi.World
	IsServer bool
	Self     uint32        // a client's peer id; 0 until it has joined
	Now      time.Duration // since the first Update
	// Paused keeps every system from running, so that a test can let a game come to rest.
	Paused bool

	// Pass is the pass under way, or else the last tick.
	Pass Pass
	// SystemRuns counts the runs of any system, and System is the running one's place.
	SystemRuns  int64
	SystemIndex int
	// InSharedSystem says that the running system is a shared one.
	InSharedSystem bool
	// Replays counts corrections.
	Replays int64

	// RunSystems runs the systems of one step, and Upkeep what is due between steps. Package ecs provides them.
	RunSystems func(Pass)
	Upkeep     func()
	// ReserveArchetypes readies the world for some more archetypes, on which donburi would otherwise panic.
	ReserveArchetypes func()
	// Driver is package replication's end.
	Driver Driver

	// Witnesses hear of what a server makes public.
	Witnesses []Witness
	// Probe is nil unless the site is being inspected. Systems lists the game's, in order.
	Probe   Probe
	Systems []System

	kept map[reflect.Type]any
}

// Witness follows a server from inside its Update.
type Witness interface {
	// Captured is called after each snapshot, while the world holds just what that does.
	Captured()
	// Sent is called for each message to all players or to an entity, given by its id. The value is valid during the call.
	Sent(m *Message, target uint32, value reflect.Value)
}

// Kept returns the site's one value of type T, which starts as zero.
func Kept[T any](s *Instance) *T {
	v, ok := s.kept[reflect.TypeFor[T]()].(*T)
	if !ok {
		if s.kept == nil {
			s.kept = map[reflect.Type]any{}
		}
		v = new(T)
		s.kept[reflect.TypeFor[T]()] = v
	}
	return v
}

// Pass is one pass over the systems.
type Pass struct {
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

// Overseer is a server's Driver.
type Overseer interface {
	// Serves reports whether a peer has been given the last snapshot.
	Serves(peer uint32) bool
	// Sees reports whether an entity was in a peer's view at the last snapshot.
	Sees(peer, id uint32) bool
}

// ResourceEntry returns the entity that holds a resource, which it creates if need be.
func ResourceEntry(w donburi.World, c donburi.IComponentType) *donburi.Entry {
	for _, a := range w.Archetypes() {
		if a.Count() > 0 && a.ComponentTypes()[0] == c {
			return w.Entry(a.Entities()[0])
		}
	}
	return w.Entry(w.Create(c))
}

// Entry returns the entry of a live entity, and does no harm whatever e is.
func Entry(w donburi.World, e donburi.Entity) (*donburi.Entry, bool) {
	if !valid(w, e) {
		return nil, false
	}
	return w.Entry(e), true
}

func valid(w donburi.World, e donburi.Entity) bool {
	defer func() { _ = recover() }() // donburi indexes with the id unchecked
	return w.Valid(e)
}

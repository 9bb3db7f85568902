package attach

import (
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// maxDepth is the length at which a chain of parents is taken for a cycle, and ignored.
const maxDepth = 64

// SeatSource returns the value of an entity's seat from which a pose is to be derived: the present
// one, the server's newest, or a past one. The value is valid until the next call.
type SeatSource func(e *donburi.Entry, seat, pose *plan.ComponentSpec) *schema.Value

// InWorld is the [SeatSource] of the values that the world holds.
func InWorld(e *donburi.Entry, seat, _ *plan.ComponentSpec) *schema.Value { return seat.ValueIn(e) }

// Confirmed is the [SeatSource] of the server's newest values.
func Confirmed(e *donburi.Entry, seat, _ *plan.ComponentSpec) *schema.Value {
	m := plan.MetaOf(e)
	if m == nil {
		return seat.ValueIn(e)
	}
	value := m.Instance.SeatScratch.Of(seat.Component)
	seat.Copy(value, seat.ValueIn(e))
	m.Instance.Driver.Confirmed(m, seat, value)
	return value
}

// binding is what one pose of an entity is attached to.
type binding struct {
	parent *donburi.Entry // nil if the pose is not attached
	seat   *schema.Value  // that names the parent; valid until the SeatSource is called again
	*plan.Attachment
}

// kindOf returns an entity's kind, even if it is not replicated.
func kindOf(inst *plan.Instance, e *donburi.Entry) *plan.Kind {
	if m := plan.MetaOf(e); m != nil && m.Kind != nil {
		return m.Kind
	}
	return inst.KindOf(e.Archetype().ComponentTypes())
}

// findBinding goes by the first of an entity's seats that names a live entity with the pose.
func findBinding(inst *plan.Instance, e *donburi.Entry, pose *plan.Component, seats SeatSource) binding {
	kind := kindOf(inst, e)
	for _, c := range pose.Seats {
		seat := kind.Specs[c.Index]
		attachment := seat.Attachment(pose)
		if attachment == nil || !e.HasComponent(c.Type) {
			continue
		}
		value := seats(e, seat, kind.Specs[pose.Index])
		if parent, ok := plan.VisibleEntry(inst.World, seat.Parent(value)); ok && parent.HasComponent(pose.Type) {
			return binding{parent, value, attachment}
		}
	}
	return binding{}
}

// Depth returns how many ancestors a pose has. It is 0 if the pose is not attached, or its parents lead into a cycle.
func Depth(inst *plan.Instance, e *donburi.Entry, pose *plan.Component, seats SeatSource) int {
	for depth := range maxDepth {
		e = findBinding(inst, e, pose, seats).parent
		if e == nil {
			return depth
		}
	}
	return 0
}

// Root returns the entity at the end of a pose's chain of parents, which must not lead into a cycle.
func Root(inst *plan.Instance, e *donburi.Entry, pose *plan.Component, seats SeatSource) *donburi.Entry {
	for range maxDepth {
		parent := findBinding(inst, e, pose, seats).parent
		if parent == nil {
			break
		}
		e = parent
	}
	return e
}

// copyReplicated copies the fields of a pose that travel, and leaves the local ones.
func copyReplicated(pose *plan.ComponentSpec, to, from *schema.Value) {
	for i := range pose.Lossless.Fields() {
		if f := &pose.Lossless.Fields()[i]; f.Class == schema.Discrete {
			f.Value(to).Set(f.Value(from))
		}
	}
	for _, f := range pose.Floats {
		f.Set(to, f.Get(from))
	}
}

// Package attach derives the poses of attached entities from their parents'.
package attach

import (
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// MaxDepth is the chain of parents that is taken for a circle, and ignored.
const MaxDepth = 64

// SeatSource returns the value by which one of an entity's seats is to be judged. It is valid until the next call.
type SeatSource func(e *donburi.Entry, seat, pose *plan.ComponentSpec) *schema.Value

// InWorld is the view of what the world holds.
func InWorld(e *donburi.Entry, seat, _ *plan.ComponentSpec) *schema.Value { return seat.ValueIn(e) }

// Link is what one pose of an entity hangs on. Without a Parent it is free.
type Link struct {
	Parent *donburi.Entry
	// Seat is the value that names the parent, as a view gave it.
	Seat *schema.Value
	*plan.Attachment
}

// KindOf returns an entity's kind, even if it is not replicated.
func KindOf(inst *plan.Instance, e *donburi.Entry) *plan.Kind {
	if m := plan.MetaOf(e); m != nil && m.Kind != nil {
		return m.Kind
	}
	return inst.KindOf(e.Archetype().ComponentTypes())
}

// Find returns the first of an entity's seats that names a live entity with the pose.
func Find(inst *plan.Instance, e *donburi.Entry, pose *plan.Component, view SeatSource) Link {
	kind := KindOf(inst, e)
	for _, c := range pose.Seats {
		seat := kind.Specs[c.Index]
		by := seat.Attachment(pose)
		if by == nil || !e.HasComponent(c.Type) {
			continue
		}
		value := view(e, seat, kind.Specs[pose.Index])
		if parent := live(inst.World, seat.Parent(value)); parent != nil && parent.HasComponent(pose.Type) {
			return Link{parent, value, by}
		}
	}
	return Link{}
}

func live(w donburi.World, entity donburi.Entity) *donburi.Entry {
	if entity == donburi.Null {
		return nil
	}
	if e, ok := plan.Entry(w, entity); ok {
		if m := plan.MetaOf(e); m == nil || !m.PendingDespawn {
			return e
		}
	}
	return nil
}

// Depth returns how many entities a pose hangs below. It is 0 for one that is free, or hangs on a circle.
func Depth(inst *plan.Instance, e *donburi.Entry, pose *plan.Component, view SeatSource) int {
	for depth := range MaxDepth {
		if e = Find(inst, e, pose, view).Parent; e == nil {
			return depth
		}
	}
	return 0
}

// ConfirmedSeats holds the server's newest value of each seat that Get was last asked for. The zero value is ready.
type ConfirmedSeats struct{ plan.Values }

// Get is the [SeatSource] of the server's newest values.
func (s *ConfirmedSeats) Get(e *donburi.Entry, seat, _ *plan.ComponentSpec) *schema.Value {
	value := s.Of(seat.Component)
	seat.Copy(value, seat.ValueIn(e))
	if m := plan.MetaOf(e); m != nil {
		m.Instance.Driver.Confirmed(m, seat, value)
	}
	return value
}

// Assign copies the fields of a pose that travel, and leaves the local ones.
func Assign(pose *plan.ComponentSpec, to, from *schema.Value) {
	for i := range pose.Lossless.Fields() {
		f := &pose.Lossless.Fields()[i]
		if f.Class == schema.Discrete {
			f.Value(to).Set(f.Value(from))
		}
	}
	for _, f := range pose.Floats {
		f.Set(to, f.Get(from))
	}
}

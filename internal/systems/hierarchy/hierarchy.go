package hierarchy

import (
	"slices"
	"weak"

	"github.com/yohamta/donburi"
	"github.com/yohamta/donburi/features/transform"

	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/column"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// Hierarchy keeps one world's parents and links alike. In a game without donburi's transform it does nothing.
// In one that registers the transform without links, it only keeps donburi's pointers safe.
type Hierarchy struct {
	// ReadOnly says that links come from elsewhere: this is a client, or a server that shows a recording.
	ReadOnly bool

	inst         *plan.Instance
	hasTransform bool
	hasLinks     bool

	children []*child // each replicated entity that has had a parent or a link, until it is removed
	byEntity map[donburi.Entity]*child
	standIns standIns
	shown    shownTransforms // empty on a server

	// Scratch space.
	toAttach []pendingParent
	inWorld  []transform.TransformData
}

// New returns the hierarchy of an instance's world.
func New(inst *plan.Instance) *Hierarchy {
	h := &Hierarchy{inst: inst, byEntity: map[donburi.Entity]*child{}}
	h.hasTransform = inst.Lookup(transform.Transform).Component != nil
	h.hasLinks = inst.Lookup(LinkType).Component != nil
	if !h.hasTransform {
		return h
	}
	weakHierarchy := weak.Make(h) // a donburi world never releases a callback, and may outlive the instance
	inst.World.OnRemove(func(world donburi.World, e donburi.Entity) {
		if h := weakHierarchy.Value(); h != nil && !h.inst.WorldTaken() && world.Valid(e) {
			dropFromParent(world.Entry(e))
			h.releaseChildren(world.Entry(e))
		}
	})
	return h
}

// Sync gives each entity the parent that its link names. Unless the hierarchy is ReadOnly, it first writes the game's changes
// of parent to the links. A server calls it before each tick and snapshot, and a client before the game's callbacks.
func (h *Hierarchy) Sync() {
	if !h.hasTransform {
		return
	}
	h.updateStandIns()
	if !h.hasLinks {
		return
	}
	h.updateChildren()
	if !h.ReadOnly {
		h.writeLinks()
	}
	h.readLinks()
}

// BeforeTick is Sync before a client's systems. It leaves no predicted entity with a stand-in,
// since a system that finds it without a parent may give it one, as it would on the server.
func (h *Hierarchy) BeforeTick() {
	h.Sync()
	if len(h.standIns.list) == 0 {
		return
	}
	for _, c := range h.children {
		e := h.inst.World.Entry(c.entity)
		if h.mayWriteLink(e) && e.HasComponent(LinkType) && h.standIns.of(e) != nil {
			h.removeParent(c, e)
		}
	}
}

// AfterTick writes to the links that a client predicts what its systems have changed.
func (h *Hierarchy) AfterTick() {
	if h.hasLinks {
		h.updateChildren()
		h.writeLinks()
	}
}

// Show is Sync for the values that a client is about to draw.
func (h *Hierarchy) Show() {
	h.Sync()
	if h.hasLinks {
		h.noteShown()
	}
}

// Reset leaves an entity without a parent, for a replay that spawns it again.
func (h *Hierarchy) Reset(e *donburi.Entry) {
	if !h.hasTransform || !e.HasComponent(transform.Transform) {
		return
	}
	h.inst.ReserveArchetypes()
	detach(e)
	e.RemoveComponent(LinkType)
	if c := h.byEntity[e.Entity()]; c != nil {
		*c = child{entity: c.entity}
	}
}

// AfterLoad gives the entities of a save their parents. A save has the flag in each transform, but not the
// pointer that goes with it, and donburi panics on one without the other.
func (h *Hierarchy) AfterLoad() {
	for _, a := range h.inst.World.Archetypes() {
		if !a.Layout().HasComponent(transform.Transform) {
			continue
		}
		for _, entity := range a.Entities() {
			if e := h.inst.World.Entry(entity); parentPointer(e) == nil {
				detach(e)
			}
		}
	}
	h.Sync()
}

// ReadPositions is column.Read for a component that gives entities their position for interest. It replaces the
// transform of a child with a copy in world coordinates, which is valid until the next call.
func (h *Hierarchy) ReadPositions(c donburi.IComponentType, archetype, from int, buf []*schema.Value) []*schema.Value {
	a := h.inst.World.Archetypes()[archetype]
	if !h.hasLinks || c != transform.Transform || !a.Layout().HasComponent(LinkType) {
		return column.Read(h.inst.World, c, archetype, from, buf)
	}
	h.inWorld = slices.Grow(h.inWorld[:0], len(buf))[:len(buf)]
	for i, e := range a.Entities()[from:][:len(buf)] {
		h.inWorld[i] = h.worldTransform(h.inst.World.Entry(e))
		buf[i] = schema.ValueOf(&h.inWorld[i])
	}
	return buf
}

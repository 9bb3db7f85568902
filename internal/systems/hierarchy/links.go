package hierarchy

import (
	"slices"
	"weak"

	"github.com/yohamta/donburi"
	"github.com/yohamta/donburi/features/transform"

	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// Link is the replicated form of a child's parent. An entity without a parent has no link.
// Parent is Null while the parent is not in this world.
type Link struct{ Parent donburi.Entity }

// LinkType is the component type of Link.
var LinkType = donburi.NewComponentType[Link]().SetName("TransformParent")

// Hierarchy keeps one world's parents and links alike. In a game without donburi's transform it does nothing.
type Hierarchy struct {
	inst     *plan.Instance
	children []child                 // each replicated entity that has had a parent or a link, until it is removed
	known    map[donburi.Entity]bool // the entities in children
	toAttach []attachment            // scratch
	orphans  orphans
	shown    shownTransforms // empty on a server
}

type child struct {
	entity donburi.Entity
	// parent is the one on which donburi and the link last agreed, or Null. If donburi has another, the game has changed it.
	parent donburi.Entity
	// hadLink tells a link that has been removed from a parent that only this side knows, which is left alone.
	hadLink bool
}

type attachment struct {
	child  *child
	parent *donburi.Entry
}

// writer says whose links follow the game's changes of parent.
type writer uint8

const (
	writesNone      writer = iota
	writesPredicted        // those that this client predicts
	writesAll
)

// New returns the hierarchy of an instance's world.
func New(inst *plan.Instance) *Hierarchy {
	h := &Hierarchy{inst: inst, known: map[donburi.Entity]bool{}, orphans: orphans{inst: inst}}
	if inst.Lookup(transform.Transform).Component == nil {
		return h
	}
	weakHierarchy := weak.Make(h) // a donburi world never releases a callback, and may outlive the instance
	inst.World.OnRemove(func(world donburi.World, e donburi.Entity) {
		if h := weakHierarchy.Value(); h != nil && !h.inst.WorldTaken() && world.Valid(e) {
			h.orphans.onRemove(world.Entry(e))
		}
	})
	return h
}

// Publish writes the game's changes of parent to the links. A server calls it before each tick and snapshot.
// A link that the game has not made, such as one from a save, gives its entity a parent.
func (h *Hierarchy) Publish() { h.sync(writesAll) }

// Predict is Publish for the entities that a client predicts. A client calls it after a tick's systems.
func (h *Hierarchy) Predict() { h.sync(writesPredicted) }

// Follow gives each entity the parent that its link names. A client calls it before the game reads the world.
func (h *Hierarchy) Follow() { h.sync(writesNone) }

func (h *Hierarchy) sync(w writer) {
	h.orphans.detachOverdue(w == writesAll)
	link := h.inst.Lookup(LinkType).Component
	if link == nil {
		return
	}
	h.updateChildren()
	for i := range h.children {
		c := &h.children[i]
		e := h.inst.World.Entry(c.entity)
		meta := plan.MetaOf(e)
		if meta == nil || meta.Kind == nil || w == writesPredicted && !meta.Predicted || !e.HasComponent(transform.Transform) {
			continue
		}
		parent := replicatedParentOf(e)
		mayWrite := w == writesAll || w == writesPredicted && meta.Predicts(meta.Kind.Specs[link.Index])
		isUnused := w == writesAll && parent == donburi.Null && e.HasComponent(LinkType) && LinkType.Get(e).Parent == donburi.Null // as a save may have
		if mayWrite && (parent != c.parent || isUnused) && !h.orphans.has(e) {
			h.writeLink(e, meta, parent)
			c.parent = parent
		} else {
			h.readLink(c, e)
		}
		c.hadLink = e.HasComponent(LinkType)
	}
	// All old parents have gone by now, so two entities can swap their places.
	for _, a := range h.toAttach {
		if e := h.inst.World.Entry(a.child.entity); !h.isAncestor(e, a.parent) {
			h.inst.ReserveArchetypes()
			transform.AppendChild(a.parent, e, false)
			a.child.parent = a.parent.Entity()
		}
	}
	clear(h.toAttach)
	h.toAttach = h.toAttach[:0]
}

// updateChildren forgets the children that have been removed, and adds the new ones.
func (h *Hierarchy) updateChildren() {
	h.children = slices.DeleteFunc(h.children, func(c child) bool {
		if h.inst.World.Valid(c.entity) {
			return false
		}
		delete(h.known, c.entity)
		return true
	})
	ofChild, _ := privateTypes()
	for _, a := range h.inst.World.Archetypes() {
		layout := a.Layout()
		if a.Count() == 0 || !layout.HasComponent(plan.MetaType) || !layout.HasComponent(ofChild) && !layout.HasComponent(LinkType) {
			continue
		}
		for _, e := range a.Entities() {
			if !h.known[e] {
				h.known[e] = true
				h.children = append(h.children, child{entity: e})
			}
		}
	}
}

// writeLink makes an entity's link name a parent, or removes it for Null.
func (h *Hierarchy) writeLink(e *donburi.Entry, meta *plan.Meta, parent donburi.Entity) {
	h.inst.ReserveArchetypes()
	if parent == donburi.Null {
		e.RemoveComponent(LinkType)
	} else {
		e.AddComponent(LinkType)
		LinkType.Get(e).Parent = parent
	}
	h.inst.Driver.Teleport(meta) // values that are relative to two parents cannot be blended
}

// readLink takes an entity from a parent that its link does not name, and notes in toAttach the one that it does.
func (h *Hierarchy) readLink(c *child, e *donburi.Entry) {
	present := parentOf(e)
	if !e.HasComponent(LinkType) {
		if c.hadLink || parentPointer(e) == nil { // the latter only clears the flag, which a restored transform may have
			h.detach(c, e)
		}
		return
	}
	parent, ok := plan.VisibleEntry(h.inst.World, LinkType.Get(e).Parent)
	switch {
	case !ok:
		if standIn, wasShown := h.shown.parentToHold(e); wasShown {
			h.orphans.add(e, standIn)
		} else if present != nil {
			h.orphans.add(e, h.orphans.worldTransform(present))
		}
	case !parent.HasComponent(transform.Transform):
		h.detach(c, e)
	case parent == present:
		c.parent = parent.Entity()
	default:
		h.detach(c, e)
		h.toAttach = append(h.toAttach, attachment{c, parent})
	}
}

func (h *Hierarchy) detach(c *child, e *donburi.Entry) {
	h.inst.ReserveArchetypes()
	detach(e)
	c.parent = donburi.Null
}

// isAncestor reports whether an entity is another, or lies above it. Links from two snapshots
// can make a circle for a moment, in which transform.WorldPosition would never return.
func (h *Hierarchy) isAncestor(ancestor, e *donburi.Entry) bool {
	for steps := h.inst.World.Len(); e != nil && steps > 0; steps-- {
		if e == ancestor {
			return true
		}
		e = parentOf(e)
	}
	return e != nil
}

// replicatedParentOf returns an entity's parent, or Null if it has none or that is local.
func replicatedParentOf(e *donburi.Entry) donburi.Entity {
	parent := parentOf(e)
	if parent == nil || !parent.HasComponent(plan.MetaType) || parent.HasComponent(plan.LocalType) {
		return donburi.Null
	}
	return parent.Entity()
}

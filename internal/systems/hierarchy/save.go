package hierarchy

import (
	"github.com/yohamta/donburi"
	"github.com/yohamta/donburi/features/transform"

	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// A save has the links, and each transform with its flag, but neither donburi's pointers nor the orphans' stand-ins.

// BeforeSave gives each orphan its world transform as its local one, until undo is called.
func (h *Hierarchy) BeforeSave() (undo func()) {
	local, placed := map[*donburi.Entry]transform.TransformData{}, map[*donburi.Entry]transform.TransformData{}
	for _, orphan := range h.orphans.list {
		if e, ok := plan.Entry(h.inst.World, orphan.entity); ok && h.orphans.has(e) && e.HasComponent(transform.Transform) {
			local[e], placed[e] = transform.Transform.GetValue(e), h.orphans.worldTransform(e)
		}
	}
	setTransforms(placed)
	return func() { setTransforms(local) }
}

func setTransforms(values map[*donburi.Entry]transform.TransformData) {
	for e, value := range values {
		transform.Transform.SetValue(e, value)
	}
}

// AfterLoad clears the flag of each transform without a parent, on which donburi would panic, and then follows the links.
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
	h.Publish()
}

package hierarchy

import (
	"cmp"
	"slices"

	"github.com/yohamta/donburi"
	"github.com/yohamta/donburi/features/math"
	"github.com/yohamta/donburi/features/transform"

	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/column"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// For a moment a client may show a child whose parent has gone, or has yet to arrive. The child's
// values mean nothing without that parent, so it is held where it was last drawn.

// shownTransforms is each replicated entity's world transform in the last frame.
type shownTransforms struct {
	byID   []shownTransform // by donburi's id
	values [64]*schema.Value
}

type shownTransform struct {
	entity donburi.Entity
	transform.TransformData
}

// noteShown notes where each replicated entity is about to be drawn.
func (h *Hierarchy) noteShown() {
	ofChild, _ := privateTypes()
	for i, a := range h.inst.World.Archetypes() {
		switch layout := a.Layout(); {
		case a.Count() == 0 || !layout.HasComponent(plan.MetaType) || !layout.HasComponent(transform.Transform):
		case layout.HasComponent(ofChild):
			for _, e := range a.Entities() {
				h.shown.set(e, h.worldTransform(h.inst.World.Entry(e)))
			}
		default:
			h.shown.setRoots(h.inst.World, i)
		}
	}
}

// setRoots notes the transforms of an archetype whose entities have no parent.
func (s *shownTransforms) setRoots(world donburi.World, archetype int) {
	row := 0
	for entities := range slices.Chunk(world.Archetypes()[archetype].Entities(), len(s.values)) {
		for i, value := range column.Read(world, transform.Transform, archetype, row, s.values[:len(entities)]) {
			s.set(entities[i], *schema.As[transform.TransformData](value))
		}
		row += len(entities)
	}
}

func (s *shownTransforms) set(e donburi.Entity, value transform.TransformData) {
	if missing := int(e.Id()) + 1 - len(s.byID); missing > 0 {
		s.byID = append(s.byID, make([]shownTransform, missing)...)
	}
	s.byID[e.Id()] = shownTransform{e, value}
}

// holdInPlace gives an entity a stand-in under which it is where it was last drawn, if it ever was.
func (h *Hierarchy) holdInPlace(e *donburi.Entry) {
	if int(e.Id()) >= len(h.shown.byID) || h.shown.byID[e.Id()].entity != e.Entity() {
		return
	}
	shown, local := &h.shown.byID[e.Id()], transform.Transform.Get(e)
	h.giveStandIn(e, transform.TransformData{
		LocalPosition: shown.LocalPosition.Sub(local.LocalPosition),
		LocalRotation: shown.LocalRotation - local.LocalRotation,
		LocalScale:    math.NewVec2(shown.LocalScale.X/cmp.Or(local.LocalScale.X, 1), shown.LocalScale.Y/cmp.Or(local.LocalScale.Y, 1)),
	})
}

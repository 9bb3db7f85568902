package predict

import (
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/column"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// An entity whose despawn is predicted must vanish from the game's own queries,
// and yet come back as the same entity if the server disagrees. So it stays, and its components go.

type hiddenComponent struct {
	typ   donburi.IComponentType
	value *schema.Value
}

// Hide takes away the components of a dormant entity, and Reveal brings them back.
func (s *PredictedEntity) Hide() {
	if !s.meta.PendingDespawn || s.hidden != nil {
		return
	}
	s.hidden = []hiddenComponent{}
	for _, c := range slices.Clone(s.entry.Archetype().ComponentTypes()) {
		if c != plan.MetaType {
			s.hidden = append(s.hidden, hiddenComponent{c, column.Get(s.entry, c)})
			s.entry.RemoveComponent(c)
		}
	}
}

// Hidden reports whether the entity is without its components.
func (s *PredictedEntity) Hidden() bool { return s.hidden != nil }

// Reveal goes backwards, through the archetypes that Hide has made already.
func (s *PredictedEntity) Reveal() {
	for _, c := range slices.Backward(s.hidden) {
		column.Add(s.entry, c.typ, c.value)
	}
	s.hidden = nil
}

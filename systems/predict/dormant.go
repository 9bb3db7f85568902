package predict

import (
	"slices"
	"unsafe"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/plan"
)

// An entity whose despawn is predicted must vanish from the game's own queries,
// and yet come back as the same entity if the server disagrees. So it stays, and its components go.

type hiddenComponent struct {
	typ   donburi.IComponentType
	value unsafe.Pointer
}

// Hide takes away the components of a dormant entity.
func (s *Subject) Hide() {
	if !s.Meta.Dormant || s.hidden != nil {
		return
	}
	s.hidden = []hiddenComponent{}
	for _, c := range slices.Clone(s.Entry.Archetype().ComponentTypes()) {
		if c != plan.MetaType {
			s.hidden = append(s.hidden, hiddenComponent{c, s.Entry.Component(c)})
			s.Entry.RemoveComponent(c)
		}
	}
}

// Hidden reports whether the entity is without its components.
func (s *Subject) Hidden() bool { return s.hidden != nil }

// Reveal undoes Hide. It goes backwards, through the archetypes that Hide has made already.
func (s *Subject) Reveal() {
	for _, c := range slices.Backward(s.hidden) {
		s.Entry.AddComponent(c.typ, c.value)
	}
	s.hidden = nil
}

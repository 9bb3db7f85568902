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

func (s *subject) Hide() {
	if !s.meta.Dormant || s.hidden != nil {
		return
	}
	s.hidden = []hiddenComponent{}
	for _, c := range slices.Clone(s.entry.Archetype().ComponentTypes()) {
		if c != plan.MetaType {
			s.hidden = append(s.hidden, hiddenComponent{c, s.entry.Component(c)})
			s.entry.RemoveComponent(c)
		}
	}
}

func (s *subject) Hidden() bool { return s.hidden != nil }

// Reveal goes backwards, through the archetypes that Hide has made already.
func (s *subject) Reveal() {
	for _, c := range slices.Backward(s.hidden) {
		s.entry.AddComponent(c.typ, c.value)
	}
	s.hidden = nil
}

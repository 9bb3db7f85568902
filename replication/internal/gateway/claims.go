package gateway

import (
	"errors"
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

func (s *remoteClient) spawn(o *order) error {
	i := slices.IndexFunc(s.inst.Kinds, func(k *plan.Kind) bool { return k.Name == o.Kind })
	if i < 0 || s.inst.Kinds[i].ClientSpawnLimit == 0 {
		return wrong("kind", "the game has no kind %.64q that a client may spawn", o.Kind)
	}
	kind := s.inst.Kinds[i]
	if s.claimed(kind) >= kind.ClientSpawnLimit {
		return wrong("kind", "a client may have %d of %s at a time", kind.ClientSpawnLimit, kind.Name)
	}
	drafts, err := s.draft(kind, o.Set, func(c *component) pointer {
		if !slices.Contains(kind.Has, c.Type) {
			return nil
		}
		return c.NewValue()
	})
	if err != nil {
		return err
	}
	e := s.inst.Driver.Spawn([]donburi.IComponentType{kind.Tag}, 0, 0)
	for _, d := range drafts {
		s.adopt(e, d)
	}
	s.claims[e.Entity()] = s.received
	return nil
}

func isClaim(m *plan.Meta) bool { return m.Mine() && plan.IsClientSpawnKey(m.SpawnKey) }

func (s *remoteClient) claimed(kind *plan.Kind) (n int) {
	for e := range s.entities() {
		if m := plan.MetaOf(e); m.Kind == kind && isClaim(m) {
			n++
		}
	}
	return n
}

func (s *remoteClient) despawn(o *order) error {
	e, err := s.own(o.ID)
	switch {
	case err != nil:
		return err
	case !isClaim(plan.MetaOf(e)):
		return wrong("id", "entity %d is not one that this client has spawned", o.ID)
	}
	s.inst.Driver.Despawn(e)
	return nil
}

// settleClaims tells the client what has become of its spawns.
func (s *remoteClient) settleClaims() {
	for entity, frame := range s.claims {
		if e, ok := ecs.Entry(s.inst.World, entity); ok {
			s.introduce(e)
		} else {
			delete(s.claims, entity)
			s.report(frame, errors.New("the server has refused the spawn, or has removed the entity at once"))
		}
	}
}

package replication_test

import (
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/components"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
)

// viewRule is the server's SetView.
func (m *model) viewRule(p *replication.Peer, e *donburi.Entry) bool {
	if !e.HasComponent(cName) {
		return true
	}
	name := cName.Get(e).N
	if m.flicker > 0 && (int64(name)+int64(p.ID())+m.Server.Tick()/m.flicker)%3 == 0 {
		return false
	}
	return !m.hides(p.ID(), name)
}

func (m *model) hides(viewer ecs.PeerID, name int32) bool {
	return m.alwaysHidden(name) || m.hidden[peerEntity{viewer, name}]
}

// alwaysHidden reports whether the rule hides an entity from everyone, for all its life.
func (m *model) alwaysHidden(name int32) bool { return m.hidden != nil && name%7 == 0 }

// allVisible reports whether every player sees everything.
func (m *model) allVisible() bool { return m.hidden == nil && !m.game.hasInterest }

// view returns the names that a player should have, by the rules of docs/interest.md.
// Within the margin of Nearby either answer is right, and there it takes the one from has.
func (m *model) view(viewer ecs.PeerID, has worldState) map[int32]bool {
	var viewpoints []components.Vec3
	var sides []uint8
	families := map[int32]bool{}
	for name, ent := range m.live {
		if ent.owner != viewer && !slices.Contains(m.watched[viewer], name) {
			continue
		}
		families[m.root(ent).name] = true
		if at, ok := ent.position(); ok {
			viewpoints = append(viewpoints, at)
		}
		if team, ok := ent.values[cTeam].(modelTeam); ok && ent.owner == viewer {
			sides = append(sides, team.Side)
		}
	}
	relevant := func(ent *modelEntity) bool {
		at, placed := ent.position()
		team, grouped := ent.values[cTeam].(modelTeam)
		if !m.game.hasInterest || !placed && !grouped || grouped && slices.Contains(sides, team.Side) {
			return true
		}
		return placed && slices.ContainsFunc(viewpoints, func(viewpoint components.Vec3) bool {
			if ent.values[cPosition3D] != nil {
				return viewpoint.Sub(at).Len() <= radius3D
			}
			viewpoint.Z = 0
			return viewpoint.Sub(at).Len() <= radius2D || viewpoint.Sub(at).Len() <= radius2D+margin2D && has[ent.name] != nil
		})
	}
	view, always := map[int32]bool{}, map[int32]bool{}
	for _, ent := range m.live {
		if ent.global {
			always[m.root(ent).name] = true
		}
	}
	for name, ent := range m.live {
		root := m.root(ent)
		view[name] = viewer == ecs.Nobody || families[root.name] || !m.hides(viewer, root.name) && (always[root.name] || relevant(root))
	}
	return view
}

// root returns an entity's topmost parent, or the entity itself if its parents run in a circle.
func (m *model) root(ent *modelEntity) *modelEntity {
	for top, depth := ent, 0; m.game.hasInterest && depth < 64; depth++ {
		seat, _ := top.values[cParent].(stateLink)
		if m.live[seat.Name] == nil {
			return top
		}
		top = m.live[seat.Name]
	}
	return ent
}

func (ent *modelEntity) position() (components.Vec3, bool) {
	if flat, ok := ent.values[cPosition2D].(modelPosition2D); ok {
		return components.Vec3{X: flat.At.X, Y: flat.At.Y}, true
	}
	solid, ok := ent.values[cPosition3D].(modelPosition3D)
	return solid.At, ok
}

package replication_test

import (
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/components"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
)

// rule is the server's SetView.
func (m *model) rule(p *replication.Peer, e *donburi.Entry) bool {
	if !e.HasComponent(yName) {
		return true
	}
	name := yName.Get(e).N
	if m.flicker > 0 && (int64(name)+int64(p.ID())+m.Server.Tick()/m.flicker)%3 == 0 {
		return false
	}
	return !m.hides(p.ID(), name)
}

func (m *model) hides(viewer ecs.PeerID, name int32) bool {
	return m.classified(name) || m.hidden[sighting{viewer, name}]
}

// classified reports whether the rule hides a thing from everyone, for all its life.
func (m *model) classified(name int32) bool { return m.hidden != nil && name%7 == 0 }

// open reports whether every player sees everything.
func (m *model) open() bool { return m.hidden == nil && !m.game.selects }

// view returns the names that a player should have, by the rules of docs/interest.md.
// Within the margin of Nearby either answer is right, and there it takes the one from has.
func (m *model) view(viewer ecs.PeerID, has picture) map[int32]bool {
	var eyes []components.Vec3
	var sides []uint8
	families := map[int32]bool{}
	for name, th := range m.live {
		if th.owner != viewer && !slices.Contains(m.watched[viewer], name) {
			continue
		}
		families[m.root(th).name] = true
		if at, ok := th.place(); ok {
			eyes = append(eyes, at)
		}
		if team, ok := th.values[mTeam].(modelTeam); ok && th.owner == viewer {
			sides = append(sides, team.Side)
		}
	}
	relevant := func(th *thing) bool {
		at, placed := th.place()
		team, grouped := th.values[mTeam].(modelTeam)
		if !m.game.selects || !placed && !grouped || grouped && slices.Contains(sides, team.Side) {
			return true
		}
		return placed && slices.ContainsFunc(eyes, func(eye components.Vec3) bool {
			if th.values[mSolid] != nil {
				return eye.Sub(at).Len() <= solidRadius
			}
			eye.Z = 0
			return eye.Sub(at).Len() <= flatRadius || eye.Sub(at).Len() <= flatRadius+flatMargin && has[th.name] != nil
		})
	}
	view, always := map[int32]bool{}, map[int32]bool{}
	for _, th := range m.live {
		if th.always {
			always[m.root(th).name] = true
		}
	}
	for name, th := range m.live {
		root := m.root(th)
		view[name] = viewer == ecs.Nobody || families[root.name] || !m.hides(viewer, root.name) && (always[root.name] || relevant(root))
	}
	return view
}

// root returns a thing's topmost parent, or the thing itself if its parents run in a circle.
func (m *model) root(th *thing) *thing {
	for top, depth := th, 0; m.game.selects && depth < 64; depth++ {
		seat, _ := top.values[mSeat].(yardLink)
		if m.live[seat.Name] == nil {
			return top
		}
		top = m.live[seat.Name]
	}
	return th
}

func (th *thing) place() (components.Vec3, bool) {
	if flat, ok := th.values[mFlat].(modelFlat); ok {
		return components.Vec3{X: flat.At.X, Y: flat.At.Y}, true
	}
	solid, ok := th.values[mSolid].(modelSolid)
	return solid.At, ok
}

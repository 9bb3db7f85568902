package replication_test

import (
	"slices"

	"github.com/yohamta/donburi"
)

// modelFamily is entities that are spawned together, keep their parents, and are despawned together.
// In all else they are like any other, and others may name them as parents.
type modelFamily struct {
	members []*modelEntity // the root first
	split   bool           // some may have gone without the others, with their owner or their level
}

// spawnFamily spawns a family whose members are interpolated, predicted, extrapolated or shown at once.
func (m *model) spawnFamily() {
	g := m.game
	if !g.hasInterest || !m.hasRoomForArchetypes() || len(m.live) > m.entities+8 {
		return
	}
	f := &modelFamily{}
	for i := range 2 + m.random.IntN(3) {
		kind := oneOf(m.random, nil, nil, g.badge, g.kite, g.runner, g.beacon)
		var set []donburi.IComponentType
		if kind != g.badge && kind != g.kite { // other components would make these interpolated
			set = oneOf(m.random, m.componentSets...)
		}
		member := m.spawnOf(kind, f, set)
		m.exposed[member.name] = true
		link := stateLink{Stamped: stampOf(m.nextStamp())}
		if i > 0 {
			parent := oneOf(m.random, f.members...)
			link.To, link.Name = parent.entry.Entity(), parent.name
		}
		m.set(member, cParent, link)
		f.members = append(f.members, member)
	}
	m.families = append(m.families, f)
}

// checkFamilies fails if a player shows a family in part.
func (m *model) checkFamilies(p *modelPlayer) {
	for _, f := range m.families {
		root := f.members[0].name
		showsRoot := p.invariants.shows(root)
		i := slices.IndexFunc(f.members, func(member *modelEntity) bool { return p.invariants.shows(member.name) != showsRoot })
		if i < 0 || f.split {
			continue
		}
		shown, missing := f.members[0], f.members[i]
		if !showsRoot {
			shown, missing = missing, shown
		}
		m.t.Fatalf("peer %d shows the family of %d in part: it has %d (kind %v, of peer %d), and lacks %d (kind %v, of peer %d)",
			p.ID(), root, shown.name, shown.kindName(), shown.owner, missing.name, missing.kindName(), missing.owner)
	}
}

func (ent *modelEntity) kindName() string {
	if ent.kind == nil {
		return "none"
	}
	return ent.kind.Name()
}

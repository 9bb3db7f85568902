package replication_test

import (
	"fmt"
	"maps"
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
)

// modelTrap is on an entity that a client spawns.
type modelTrap struct{ Name int32 }

var cTrap = donburi.NewComponentType[modelTrap]()

// modelLevel is one level of a history.
type modelLevel struct {
	name  string
	stamp int32          // the model's stamp when it began
	end   int32          // the stamp of the next level, or 0
	kept  map[int32]bool // the names of the entities and traps that came from the level before
}

// laidTrap is what the model knows of a trap.
type laidTrap struct {
	owner ecs.PeerID
	level *modelLevel // the one that its client was in
	// removedIn is the level in which its client has despawned it, or nil.
	removedIn *modelLevel
}

func (m *model) level() *modelLevel { return m.levels[len(m.levels)-1] }

func (m *model) levelNamed(name string) *modelLevel {
	return m.levels[slices.IndexFunc(m.levels, func(l *modelLevel) bool { return l.name == name })]
}

// changeLevel keeps some entities, while each player is about to lay a trap and may have others on their way.
func (m *model) changeLevel() {
	keep := []donburi.IComponentType{cFlag, cOwnerAim, cPulse}
	keepTraps := m.random.IntN(3) == 0
	level := &modelLevel{stamp: m.nextStamp(), kept: map[int32]bool{}}
	level.name = fmt.Sprint("level ", level.stamp)
	m.level().end = level.stamp
	m.levels = append(m.levels, level)
	m.logBreak("%s begins", level.name)

	alsoKeep := []donburi.IComponentType{m.game.till, cWalker}
	if keepTraps {
		alsoKeep = append(alsoKeep, cTrap)
		for e := range ecs.All(m.Server.World(), cTrap) {
			level.kept[cTrap.Get(e).Name] = true
		}
	}
	m.Server.ChangeLevel(level.name, slices.Concat(keep, alsoKeep)...)
	m.forget(func(ent *modelEntity) bool {
		return !slices.ContainsFunc(keep, func(c donburi.IComponentType) bool { _, has := ent.values[c]; return has })
	})
	// A spark that waits in the queue to be despawned is no longer in the model, but may be kept for a tick.
	for e := range ecs.All(m.Server.World(), m.game.spark) {
		level.kept[nameOf(e)] = slices.ContainsFunc(keep, e.HasComponent)
	}
	for _, name := range m.names {
		level.kept[name] = true
		m.resolveAim(m.live[name])
	}
	for len(m.live) < m.entities {
		m.spawn()
	}
	for _, p := range m.Players {
		m.playerOf[p].trapOrders++
	}
}

// layTraps is the client system that spawns and despawns a player's traps.
func (g *modelGame) layTraps(t *ecs.Tick) {
	m := *g.model.Get(t.World())
	p := m.player(t.Self())
	if !m.acting {
		return
	}
	level := m.levelNamed(p.Level())
	for ; p.trapOrders > 0; p.trapOrders-- {
		name := m.nextStamp()
		cTrap.SetValue(t.Spawn(g.trap), modelTrap{name})
		m.traps[name] = &laidTrap{owner: p.ID(), level: level}
	}
	if p.trapRemovals == 0 {
		return
	}
	for e := range t.All(cTrap) {
		if trap := m.traps[cTrap.Get(e).Name]; p.trapRemovals > 0 && trap.owner == p.ID() && trap.level == level {
			trap.removedIn = level
			t.Despawn(e)
			p.trapRemovals--
		}
	}
}

// checkWorldIsEmpty fails if anything of the old level is left when a player hears of the new one.
func (m *model) checkWorldIsEmpty(p *modelPlayer) {
	for _, c := range []donburi.IComponentType{cName, cTrap, cFuse, cWalker, m.game.till} {
		if left := entriesWith(p.World(), c); len(left) > 0 {
			m.t.Fatalf("peer %d enters %q with %d entities that have %s", p.ID(), p.Level(), len(left), c.Name())
		}
	}
}

// checkLevel fails if a player shows anything that does not belong in the level that it is in.
func (m *model) checkLevel(p *modelPlayer) {
	level := m.levelNamed(p.Level())
	for _, e := range p.invariants.shown {
		name := cName.Get(e).N
		if name < level.stamp && !level.kept[name] || level.end != 0 && name > level.end {
			m.t.Fatalf("peer %d shows entity %d in %q, to which it does not belong", p.ID(), name, level.name)
		}
	}
	m.checkTraps(p.ID(), p.World(), level)
}

// checkTraps fails if a side has a trap that was neither laid in its level nor kept.
func (m *model) checkTraps(side ecs.PeerID, w donburi.World, level *modelLevel) {
	for e := range ecs.All(w, cTrap) {
		name := cTrap.Get(e).Name
		trap := m.traps[name]
		if trap == nil {
			m.t.Fatalf("peer %d has trap %d, which nobody has laid", side, name)
		}
		if trap.level != level && !level.kept[name] {
			m.t.Fatalf("peer %d has trap %d in %q, but peer %d laid it in %q", side, name, level.name, trap.owner, trap.level.name)
		}
	}
}

// trapDifferences lists the traps of which a side does not have the right number.
func (m *model) trapDifferences(side ecs.PeerID, w donburi.World) (lines []string) {
	has, onServer := countTraps(w), countTraps(m.Server.World())
	level := m.level()
	for _, name := range slices.Sorted(maps.Keys(m.traps)) {
		trap, want := m.traps[name], 0
		switch {
		case m.player(trap.owner) == nil, trap.removedIn == level:
		case trap.removedIn != nil && level.kept[name]:
			want = min(onServer[name], 1) // the change of level may have overtaken its removal
		case trap.level == level, level.kept[name]:
			want = 1
		}
		if has[name] != want {
			lines = append(lines, fmt.Sprintf("peer %d has %d of peer %d's trap %d, want %d", side, has[name], trap.owner, name, want))
		}
	}
	return lines
}

func countTraps(w donburi.World) map[int32]int {
	counts := map[int32]int{}
	for e := range ecs.All(w, cTrap) {
		counts[cTrap.Get(e).Name]++
	}
	return counts
}

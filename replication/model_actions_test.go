package replication_test

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/components"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/systems"
)

// maxArchetypes keeps the server's world, and with it each client's, well below donburi's limit.
const maxArchetypes = 160

// randomAction does one random thing, to the match and to the model.
func (m *model) randomAction() {
	if len(m.live) == 0 {
		m.spawn()
	}
	ent, c, player := m.pick(), oneOf(m.random, m.usedComponents...), oneOf(m.random, m.Players...)
	switch n := m.random.IntN(240); {
	case n < 14:
		m.spawn()
	case n < 24:
		m.despawn(ent)
	case n < 40:
		m.write(ent, c)
	case n < 50:
		m.remove(ent, c)
	case n < 64:
		m.handOver(ent, oneOf(m.random, ecs.Nobody, player.ID(), player.ID()))
	case n < 80 && m.hidden != nil && player.ID() != ecs.Nobody:
		m.hidden[peerEntity{player.ID(), ent.name}] = !m.hidden[peerEntity{player.ID(), ent.name}]
	case n < 92:
		m.moveViewpoints(player.ID())
	case n < 96:
		m.watch(player.ID())
	case n < 99 && m.hasRoomForArchetypes():
		ent.global = !ent.global
		if ent.global {
			ent.entry.AddComponent(systems.Global)
		} else {
			ent.entry.RemoveComponent(systems.Global)
		}
		ecs.MarkChanged(ent.entry)
	case n < 103:
		systems.Teleport(m.Server, ent.entry)
	case n < 123:
		m.writeAims(player)
	case n < 135:
		m.pressInputs(player)
	case n < 142 && !m.calm:
		m.disrupt(player)
	case n == 142:
		m.replaceMany()
	case n < 148:
		for range m.entities / 4 {
			m.rewrite(m.live[oneOf(m.random, m.names...)])
		}
	case n < 164:
		m.removeAndAdd(ent)
	case n < 170:
		m.writeLocally(player)
	case n < 174:
		m.spawnFamily()
	case n < 182:
		m.playerOf[player].trapOrders++
	case n < 186:
		m.playerOf[player].trapRemovals++
	case n < 192 && m.calm:
		m.handOverWalker(player)
	case n >= 230 && m.dormantPercent > 0:
		m.chooseDormancy(ent)
	default:
		m.rewrite(ent)
	}
}

// pick favours a few entities, so that several actions hit one within a round trip.
func (m *model) pick() *modelEntity {
	few := min(len(m.names), 3)
	return m.live[oneOf(m.random, oneOf(m.random, m.names, m.names[:few], m.names[:few], m.names[len(m.names)-few:])...)]
}

func (m *model) hasRoomForArchetypes() bool {
	return len(m.Server.World().Archetypes()) < maxArchetypes
}

func (m *model) nextStamp() int32 {
	m.lastStamp++
	return m.lastStamp
}

func (m *model) spawn() {
	g := m.game
	m.spawnOf(oneOf(m.random, nil, nil, nil, g.runner, g.beacon, g.spark), nil, oneOf(m.random, m.componentSets...))
}

// spawnOf spawns an entity with those of some components that it may have. Its kind and its family may be nil.
func (m *model) spawnOf(kind *donburi.ComponentType[donburi.Tag], family *modelFamily, set []donburi.IComponentType) *modelEntity {
	g := m.game
	ent := &modelEntity{name: m.nextStamp(), kind: kind, family: family, values: map[donburi.IComponentType]any{}}
	if len(m.Players) > 0 && m.random.IntN(2+m.entities/30) == 0 {
		ent.owner = oneOf(m.random, m.Players...).ID()
	}
	initial := slices.DeleteFunc(slices.Clone(set), func(c donburi.IComponentType) bool { return !ent.mayHave(c) })
	switch ent.kind {
	case g.runner:
		initial = append(initial, cPulse)
	case g.beacon:
		initial = append(initial, cScore, cDrift)
	}
	all := []donburi.IComponentType{cName}
	for _, c := range initial {
		if !slices.Contains(all, c) {
			all = append(all, c)
		}
	}
	if w := m.Server.World(); ent.kind == nil && m.random.IntN(2) == 0 {
		ent.entry = w.Entry(w.Create(all...))
		ecs.SetOwner(ent.entry, ent.owner)
	} else {
		if ent.kind != nil {
			all = append(all, ent.kind)
		}
		peer, _ := m.Server.Peer(ent.owner)
		ent.entry = m.Server.Spawn(peer, all...)
	}
	cName.SetValue(ent.entry, stateName{ent.name})
	m.chooseDormancy(ent)
	m.live[ent.name] = ent
	m.names = append(m.names, ent.name)
	m.owned[peerEntity{ent.owner, ent.name}] = true
	if ent.kind == g.spark {
		m.reliableNames = append(m.reliableNames, ent.name)
	}
	for _, c := range initial {
		m.write(ent, c)
	}
	return ent
}

// chooseDormancy makes an entity dormant or awake. The model marks its own writes, and so expects the same of both.
func (m *model) chooseDormancy(ent *modelEntity) {
	if m.dormantPercent > 0 {
		ecs.SetDormant(ent.entry, m.random.IntN(100) < m.dormantPercent)
	}
}

// mayHave limits an entity to one position component, 2D or 3D, and leaves the parents in a family as they are.
func (ent *modelEntity) mayHave(c donburi.IComponentType) bool {
	if c == cParent {
		return ent.family == nil
	}
	return c != []donburi.IComponentType{cPosition2D, cPosition3D}[ent.name%2]
}

// despawn removes an entity, with its family if it has one.
func (m *model) despawn(ent *modelEntity) {
	if ent.family == nil {
		m.despawnOne(ent)
		return
	}
	for _, member := range ent.family.members {
		if m.live[member.name] != nil {
			m.despawnOne(member)
		}
	}
}

func (m *model) despawnOne(ent *modelEntity) {
	if doomed := m.game.despawnQueue.Get(m.Server.World()); ent.kind == m.game.spark {
		doomed.Entities = append(doomed.Entities, ent.entry.Entity())
	} else {
		ent.entry.Remove()
	}
	delete(m.live, ent.name)
	m.names = slices.DeleteFunc(m.names, func(name int32) bool { return name == ent.name })
}

// replaceMany replaces a range of entities at once, which empties whole ranges of ids and fills others.
func (m *model) replaceMany() {
	from := m.random.IntN(len(m.names))
	gone := slices.Clone(m.names[from:min(len(m.names), from+m.entities/3)])
	for _, name := range gone {
		if ent := m.live[name]; ent != nil {
			m.despawn(ent)
		}
	}
	for range gone {
		m.spawn()
	}
}

// blob returns bytes that are now and then too many for a datagram, but seldom in a large world, which would take minutes to send.
func (m *model) blob(seed int32, most int) []byte {
	if m.random.IntN(m.entities) >= 20 || m.calm {
		most = 20
	}
	return randomBytes(seed, m.random.IntN(min(most, oneOf(m.random, 1, 20, 20, 20, 600, most))))
}

func (m *model) rewrite(ent *modelEntity) {
	for _, c := range modelled {
		if ent.entry.HasComponent(c) && m.random.IntN(3) == 0 {
			m.write(ent, c)
		}
	}
}

// write gives a component a new value on the server, and adds it if need be.
func (m *model) write(ent *modelEntity, c donburi.IComponentType) {
	if !ent.mayHave(c) || !ent.entry.HasComponent(c) && !m.hasRoomForArchetypes() {
		return
	}
	if _, has := ent.values[c]; has && c == cInitialOnly {
		return // clients are not told of a change
	}
	m.set(ent, c, m.randomValue(ent, c))
}

func (m *model) set(ent *modelEntity, c donburi.IComponentType, value any) {
	ent.entry.AddComponent(c)
	ecs.MarkChanged(ent.entry)
	if value != nil {
		reflect.NewAt(c.Typ(), ent.entry.Component(c)).Elem().Set(reflect.ValueOf(value))
	}
	if pulse, ok := value.(modelPulse); ok {
		pulse.Beats = m.metronome().Beats // from which the model counts
		value = pulse
	}
	ent.values[c] = value
}

func (m *model) remove(ent *modelEntity, c donburi.IComponentType) {
	if ent.mayHave(c) && m.hasRoomForArchetypes() {
		ent.entry.RemoveComponent(c)
		ecs.MarkChanged(ent.entry)
		delete(ent.values, c)
	}
}

// removeAndAdd removes some of an entity's components, and adds each with a new value before the next tick.
func (m *model) removeAndAdd(ent *modelEntity) {
	for _, c := range modelled {
		if _, has := ent.values[c]; has && m.random.IntN(3) == 0 {
			m.remove(ent, c)
			m.write(ent, c)
		}
	}
}

func (m *model) randomValue(ent *modelEntity, c donburi.IComponentType) any {
	n := m.nextStamp()
	coordinate := func() float32 { return float32(m.random.IntN(41) - 20) }
	switch c {
	case cPosition:
		return statePosition{stampOf(n), float32(m.random.IntN(4000)) / 4}
	case cText:
		return stateText{stampOf(n), fmt.Sprint("line ", n), m.blob(n, 5000)}
	case cLink, cParent:
		target := m.live[oneOf(m.random, m.names...)]
		if c == cParent && m.game.hasInterest {
			m.exposed[ent.name], m.exposed[target.name] = true, true
		}
		return stateLink{stampOf(n), target.entry.Entity(), target.name}
	case cHand:
		return stateHand{stampOf(n), n + 1, n + 2}
	case cOwnerAim:
		return modelAim{ServerStamp: n, Stamped: stampOf(0), Data: m.blob(n, 1500), References: m.serverReferences()}
	case cFlag:
		return nil
	case cPosition2D:
		return modelPosition2D{stampOf(n), components.Vec2{X: coordinate(), Y: coordinate()}}
	case cPosition3D:
		return modelPosition3D{stampOf(n), components.Vec3{X: coordinate(), Y: coordinate(), Z: coordinate()}}
	case cTeam:
		return modelTeam{stampOf(n), uint8(m.random.IntN(5))}
	case cPulse:
		return pulseOf(stampOf(n), 0)
	case cDrift:
		return modelDrift{stampOf(n), m.random.Int32N(20), coordinate()}
	case cInitialOnly, cHolder, cPredictedHolder, cSimulatedHolder:
		return modelHolder{stampOf(n), m.serverReferences()}
	}
	return stampOf(n)
}

// moveViewpoints moves the entities that a player owns or watches, and so changes much of its view at once.
func (m *model) moveViewpoints(viewer ecs.PeerID) {
	for _, name := range m.names {
		if ent := m.live[name]; viewer != ecs.Nobody && ent.owner == viewer || slices.Contains(m.watched[viewer], name) {
			for _, c := range []donburi.IComponentType{cPosition2D, cPosition3D, cTeam} {
				if ent.entry.HasComponent(c) {
					m.write(ent, c)
				}
			}
		}
	}
}

func (m *model) watch(viewer ecs.PeerID) {
	peer, ok := m.Server.Peer(viewer)
	if !ok {
		return
	}
	var entities []donburi.Entity
	m.watched[viewer] = nil
	for range m.random.IntN(3) {
		ent := m.pick()
		m.exposed[ent.name] = true
		entities = append(entities, ent.entry.Entity())
		m.watched[viewer] = append(m.watched[viewer], ent.name)
	}
	peer.Watch(entities...)
}

// resolveAim overrules an owner whose writes may be in flight, since no model could say which of them arrive.
func (m *model) resolveAim(ent *modelEntity) {
	ent.aimInDoubt = true
	if ent.entry.HasComponent(cOwnerAim) && (ent.aimWritten || m.random.IntN(2) == 0) {
		m.write(ent, cOwnerAim)
		ent.aimInDoubt = false
	}
}

func (m *model) handOver(ent *modelEntity, to ecs.PeerID) {
	ecs.SetOwner(ent.entry, to)
	ent.owner, ent.everHandedOver = to, true
	m.owned[peerEntity{to, ent.name}] = true
	m.resolveAim(ent)
}

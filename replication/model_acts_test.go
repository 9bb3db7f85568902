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

// act does one random thing, to the match and to the model.
func (m *model) act() {
	if len(m.live) == 0 {
		m.spawn()
	}
	th, c, player := m.pick(), oneOf(m.random, m.palette...), oneOf(m.random, m.Players...)
	switch n := m.random.IntN(200); {
	case n < 14:
		m.spawn()
	case n < 24:
		m.despawn(th)
	case n < 40:
		m.write(th, c)
	case n < 50 && m.roomy():
		th.entry.RemoveComponent(c)
		delete(th.values, c)
	case n < 64:
		m.handOver(th, oneOf(m.random, ecs.Nobody, player.ID(), player.ID()))
	case n < 80 && m.hidden != nil && player.ID() != ecs.Nobody:
		m.hidden[sighting{player.ID(), th.name}] = !m.hidden[sighting{player.ID(), th.name}]
	case n < 92:
		m.travel(player.ID())
	case n < 96:
		m.watch(player.ID())
	case n < 99 && m.roomy():
		if th.always = !th.always; th.always {
			th.entry.AddComponent(systems.Global)
		} else {
			th.entry.RemoveComponent(systems.Global)
		}
	case n < 103:
		systems.Teleport(m.Server, th.entry)
	case n < 123:
		m.aim(player)
	case n < 135:
		m.press(player)
	case n < 141:
		m.upset(player)
	case n == 141:
		m.turnOver()
	case n < 148:
		for range m.things / 4 {
			m.rewrite(m.live[oneOf(m.random, m.names...)])
		}
	default:
		m.rewrite(th)
	}
}

// pick favours a few things, so that acts meet within a round trip.
func (m *model) pick() *thing {
	few := min(len(m.names), 3)
	return m.live[oneOf(m.random, oneOf(m.random, m.names, m.names[:few], m.names[:few], m.names[len(m.names)-few:])...)]
}

func (m *model) roomy() bool { return len(m.Server.World().Archetypes()) < maxArchetypes }

func (m *model) tick() int32 {
	m.clock++
	return m.clock
}

func (m *model) spawn() {
	g := m.game
	th := &thing{name: m.tick(), kind: oneOf(m.random, nil, nil, nil, g.runner, g.beacon, g.spark), values: map[donburi.IComponentType]any{}}
	if len(m.Players) > 0 && m.random.IntN(2+m.things/30) == 0 {
		th.owner = oneOf(m.random, m.Players...).ID()
	}
	outfit := slices.DeleteFunc(slices.Clone(oneOf(m.random, m.outfits...)), func(c donburi.IComponentType) bool { return !th.bears(c) })
	switch th.kind {
	case g.runner:
		outfit = append(outfit, mPulse)
	case g.beacon:
		outfit = append(outfit, yScore, mDrift)
	}
	all := []donburi.IComponentType{yName}
	for _, c := range outfit {
		if !slices.Contains(all, c) {
			all = append(all, c)
		}
	}
	if w := m.Server.World(); th.kind == nil && m.random.IntN(2) == 0 {
		th.entry = w.Entry(w.Create(all...))
		ecs.SetOwner(th.entry, th.owner)
	} else {
		if th.kind != nil {
			all = append(all, th.kind)
		}
		peer, _ := m.Server.Peer(th.owner)
		th.entry = m.Server.Spawn(peer, all...)
	}
	yName.SetValue(th.entry, yardName{th.name})
	m.live[th.name], m.names, m.owned[sighting{th.owner, th.name}] = th, append(m.names, th.name), true
	if th.kind == g.spark {
		m.sparks = append(m.sparks, th.name)
	}
	for _, c := range outfit {
		m.write(th, c)
	}
}

// bears keeps a thing to one position, in two dimensions or in three.
func (th *thing) bears(c donburi.IComponentType) bool {
	return c != []donburi.IComponentType{mFlat, mSolid}[th.name%2]
}

func (m *model) despawn(th *thing) {
	if doomed := m.game.doomed.Get(m.Server.World()); th.kind == m.game.spark {
		doomed.Entities = append(doomed.Entities, th.entry.Entity())
	} else {
		th.entry.Remove()
	}
	delete(m.live, th.name)
	m.names = slices.DeleteFunc(m.names, func(name int32) bool { return name == th.name })
}

// turnOver replaces a run of things at once, which empties whole ranges of ids and fills others.
func (m *model) turnOver() {
	from := m.random.IntN(len(m.names))
	gone := slices.Clone(m.names[from:min(len(m.names), from+m.things/3)])
	for _, name := range gone {
		m.despawn(m.live[name])
	}
	for range gone {
		m.spawn()
	}
}

// blob is now and then too large for a datagram, but seldom in a large world, which would take minutes to send.
func (m *model) blob(seed int32, most int) []byte {
	if m.random.IntN(m.things) >= 20 {
		most = 20
	}
	return noiseOf(seed, m.random.IntN(min(most, oneOf(m.random, 1, 20, 20, 20, 600, most))))
}

func (m *model) rewrite(th *thing) {
	for _, c := range modelled {
		if th.entry.HasComponent(c) && m.random.IntN(3) == 0 {
			m.write(th, c)
		}
	}
}

// write gives a component a new value on the server, and adds it if need be.
func (m *model) write(th *thing, c donburi.IComponentType) {
	if !th.bears(c) || !th.entry.HasComponent(c) && !m.roomy() {
		return
	}
	value := m.invent(th, c)
	if th.entry.AddComponent(c); value != nil {
		reflect.NewAt(c.Typ(), th.entry.Component(c)).Elem().Set(reflect.ValueOf(value))
	}
	if pulse, ok := value.(modelPulse); ok {
		pulse.Beats = m.metronome().Beats // from which the model counts
		value = pulse
	}
	th.values[c] = value
}

func (m *model) invent(th *thing, c donburi.IComponentType) any {
	n := m.tick()
	coordinate := func() float32 { return float32(m.random.IntN(41) - 20) }
	switch c {
	case ySpot:
		return yardSpot{stampOf(n), float32(m.random.IntN(4000)) / 4}
	case yText:
		return yardText{stampOf(n), fmt.Sprint("line ", n), m.blob(n, 5000)}
	case yLink, mSeat:
		target := m.live[oneOf(m.random, m.names...)]
		if c == mSeat && m.game.selects {
			m.exposed[th.name], m.exposed[target.name] = true, true
		}
		return yardLink{stampOf(n), target.entry.Entity(), target.name}
	case yHand:
		return yardHand{stampOf(n), n + 1, n + 2}
	case yAim:
		return yardAim{Era: n, Stamped: stampOf(0), Data: m.blob(n, 1500)}
	case yFlag:
		return nil
	case mFlat:
		return modelFlat{stampOf(n), components.Vec2{X: coordinate(), Y: coordinate()}}
	case mSolid:
		return modelSolid{stampOf(n), components.Vec3{X: coordinate(), Y: coordinate(), Z: coordinate()}}
	case mTeam:
		return modelTeam{stampOf(n), uint8(m.random.IntN(5))}
	case mPulse:
		return pulseOf(stampOf(n), 0)
	case mDrift:
		return modelDrift{stampOf(n), m.random.Int32N(20), coordinate()}
	case mSeed:
		return stampOf(th.name) // clients are not told of a change
	}
	return stampOf(n)
}

// travel moves all that a player looks from, and so changes much of its view at once.
func (m *model) travel(viewer ecs.PeerID) {
	for _, name := range m.names {
		if th := m.live[name]; viewer != ecs.Nobody && th.owner == viewer || slices.Contains(m.watched[viewer], name) {
			for _, c := range []donburi.IComponentType{mFlat, mSolid, mTeam} {
				if th.entry.HasComponent(c) {
					m.write(th, c)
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
		th := m.pick()
		m.exposed[th.name] = true
		entities, m.watched[viewer] = append(entities, th.entry.Entity()), append(m.watched[viewer], th.name)
	}
	peer.Watch(entities...)
}

// settleAim overrules an owner whose writes may be in flight, since no model could say which of them arrive.
func (m *model) settleAim(th *thing) {
	if th.handed = true; th.entry.HasComponent(yAim) && (th.aimed || m.random.IntN(2) == 0) {
		m.write(th, yAim)
		th.handed = false
	}
}

func (m *model) handOver(th *thing, to ecs.PeerID) {
	ecs.SetOwner(th.entry, to)
	th.owner, th.traded, m.owned[sighting{to, th.name}] = to, true, true
	m.settleAim(th)
}

func (m *model) changeLevel() {
	keep := []donburi.IComponentType{yFlag, yAim, mPulse}
	m.level = m.tick()
	m.Server.ChangeLevel(fmt.Sprint("level ", m.level), keep...)
	m.forget(func(th *thing) bool {
		return !slices.ContainsFunc(keep, func(c donburi.IComponentType) bool { _, has := th.values[c]; return has })
	})
	for _, name := range m.names {
		m.settleAim(m.live[name])
	}
	for len(m.live) < m.things {
		m.spawn()
	}
}

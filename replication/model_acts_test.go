package replication_test

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/plan"
	"github.com/oyako-net/oyako/replication/netsim"
)

func (m *model) weather() netsim.Conditions {
	const ms = time.Millisecond
	return netsim.Conditions{
		RTT: oneOf(m.random, 0, 30*ms, 100*ms, 400*ms, 1200*ms), Jitter: oneOf(m.random, 0, 10*ms, 80*ms, 200*ms),
		Loss: oneOf(m.random, 0, 0.05, 0.3), Burst: oneOf(m.random, 0.0, 0, 6),
		Duplicate: oneOf(m.random, 0, 0.2), Reorder: oneOf(m.random, 0, 0.3),
	}
}

// act does one random thing, to the match and to the model.
func (m *model) act() {
	if len(m.things) == 0 {
		m.spawn()
	}
	// Most acts fall on a few entities, so that they meet within a round trip.
	names := slices.Sorted(maps.Keys(m.things))
	name := names[m.random.IntN(min(len(names), oneOf(m.random, 3, len(names))))]
	th, c, player := m.things[name], oneOf(m.random, modelled...), oneOf(m.random, m.Players...)
	switch n := m.random.IntN(200); {
	case n < 16:
		m.spawn()
	case n < 26:
		th.entry.Remove()
		delete(m.things, name)
	case n < 46:
		m.write(th, c)
	case n < 58:
		th.entry.RemoveComponent(c)
		delete(th.values, c)
	case n < 72:
		m.handOver(th, oneOf(m.random, ecs.Nobody, player.ID()))
	case n < 92 && m.hidden != nil && player.ID() != ecs.Nobody:
		m.hidden[sighting{player.ID(), name}] = !m.hidden[sighting{player.ID(), name}]
	case n < 96 && ecs.ID(th.entry) != 0:
		plan.Open(m.Server).Driver.Teleport(plan.MetaOf(th.entry))
	case n < 120:
		m.aim(player)
	case n < 122 && len(m.Players) < 4:
		m.join()
	case n == 122 && len(m.Players) > 1:
		m.leave(player)
	case n == 123:
		player.Stall(time.Duration(m.random.IntN(1500)) * time.Millisecond)
	case n == 124 && m.random.IntN(3) == 0:
		m.changeLevel()
	default:
		for _, c := range modelled {
			if th.entry.HasComponent(c) && m.random.IntN(3) == 0 {
				m.write(th, c)
			}
		}
	}
}

func (m *model) tick() int32 {
	m.clock++
	return m.clock
}

func (m *model) spawn() {
	th, name := &thing{values: map[donburi.IComponentType]any{}}, m.tick()
	if len(m.Players) > 0 && m.random.IntN(2) == 0 {
		th.owner = oneOf(m.random, m.Players...).ID()
	}
	if w := m.Server.World(); m.random.IntN(2) == 0 {
		th.entry = w.Entry(w.Create(yName))
		ecs.SetOwner(th.entry, th.owner)
	} else {
		peer, _ := m.Server.Peer(th.owner)
		th.entry = m.Server.Spawn(peer, yName)
	}
	yName.SetValue(th.entry, yardName{name})
	m.things[name] = th
	// donburi bears only so many archetypes, so entities start from a few sets.
	for _, c := range modelled[m.random.IntN(4)*2:][:oneOf(m.random, 0, 2, 5)] {
		m.write(th, c)
	}
}

func (m *model) blob(seed int32, most int) []byte {
	return noiseOf(seed, m.random.IntN(oneOf(m.random, 1, 20, 20, 20, 600, most)))
}

// write gives a component a new value on the server, and adds it if need be.
func (m *model) write(th *thing, c donburi.IComponentType) {
	if !th.entry.HasComponent(c) && len(m.Server.World().Archetypes()) > 300 {
		return
	}
	n := m.tick()
	var value any = stampOf(n)
	switch c {
	case ySpot:
		value = yardSpot{stampOf(n), float32(m.random.IntN(4000)) / 4}
	case yText:
		value = yardText{stampOf(n), fmt.Sprint("line ", n), m.blob(n, 5000)}
	case yLink:
		name := oneOf(m.random, slices.Sorted(maps.Keys(m.things))...)
		value = yardLink{stampOf(n), m.things[name].entry.Entity(), name}
	case yHand:
		value = yardHand{stampOf(n), n + 1, n + 2}
	case yAim:
		value = yardAim{Era: n, Stamped: stampOf(0), Data: m.blob(n, 1500)}
	case yFlag, yKeys:
		value = nil
	}
	if th.entry.AddComponent(c); value != nil {
		reflect.NewAt(c.Typ(), th.entry.Component(c)).Elem().Set(reflect.ValueOf(value))
	}
	th.values[c] = value
}

func readValue(e *donburi.Entry, c donburi.IComponentType) any {
	if c == yFlag || c == yKeys {
		return nil
	}
	return reflect.NewAt(c.Typ(), e.Component(c)).Elem().Interface()
}

// aim has a player write the aim of all that it takes to be its own. That counts only if the server has not written since.
func (m *model) aim(p *netsim.Player) {
	for _, e := range entriesWith(p.World(), yAim) {
		th, aim := m.things[yName.Get(e).N], yAim.Get(e)
		if th == nil || th.handed || !ecs.IsMine(e) {
			continue
		}
		if aim.Stamped = stampOf(m.tick()); m.random.IntN(8) == 0 {
			aim.Data = m.blob(m.clock, 1500)
		}
		if current, ok := th.values[yAim].(yardAim); ok && current.Era == aim.Era {
			th.values[yAim], th.aimed = *aim, true
		}
	}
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
	th.owner = to
	m.settleAim(th)
}

func (m *model) changeLevel() {
	m.Server.ChangeLevel(fmt.Sprint("level ", m.tick()), yFlag, yAim)
	for _, name := range slices.Sorted(maps.Keys(m.things)) {
		th := m.things[name]
		if _, flagged := th.values[yFlag]; flagged || th.values[yAim] != nil {
			m.settleAim(th)
		} else {
			delete(m.things, name)
		}
	}
}

func (m *model) join() {
	m.Network.SetMTU(oneOf(m.random, 508, 700, 1200))
	p := m.Join(nil)
	p.FrameRate = oneOf(m.random, 20, 60, 60, 90)
	watchGuarantees(m.t, p)
}

func (m *model) leave(p *netsim.Player) {
	if peer, ok := m.Server.Peer(p.ID()); ok {
		peer.Kick("its turn is over")
		p.Leave()
	}
}

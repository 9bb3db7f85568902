package replication_test

import (
	"slices"
	"time"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/netsim"
)

// modelPlayer is a player with what the model has noted about it.
type modelPlayer struct {
	*netsim.Player
	invariants *invariantChecker
	recovery
	strides map[*walker]shownStride // as of its last frame
	// trapOrders is how many traps it is to lay in its next tick, and trapRemovals how many to remove.
	trapOrders, trapRemovals int
}

func (m *model) join() {
	m.Network.SetMTU(oneOf(m.random, 508, 700, 1200))
	p := m.Join(nil)
	p.FrameRate = oneOf(m.random, 20, 30, 60, 90)
	if m.entities*m.players > 150 {
		p.FrameRate = oneOf(m.random, 15, 20, 35)
	}
	p.Drift = oneOf(m.random, 0, 0, 0.001, -0.001, 0.01, -0.01)
	*m.game.model.Get(p.World()) = m
	w := checkInvariants(m.t, p)
	player := &modelPlayer{Player: p, invariants: w, strides: map[*walker]shownStride{}}
	m.playerOf[p] = player
	p.Input = func() { m.writeTillInput(player) }
	p.Draw = func() { m.checkFrame(player) }
	p.OnLevel(func(string) {
		m.checkWorldIsEmpty(player)
		clear(player.strides)
		if l := m.tills[p.ID()]; l != nil {
			l.writtenCoins, l.writtenPress = 0, false // they have gone with its copy of the till
		}
	})
	w.owned = func(name int32) bool { return m.owned[peerEntity{p.ID(), name}] }
	w.mayPredict = func(e *donburi.Entry, c donburi.IComponentType) bool {
		name := nameOf(e)
		return c == cPulse && e.HasComponent(m.game.runner) && (w.owned(name) || m.game.predictsOthers) || c == cOwnerAim && m.overruledAims[peerEntity{p.ID(), name}]
	}
	p.OnSpawn(func(e *donburi.Entry) {
		name := nameOf(e)
		m.shown[peerEntity{p.ID(), name}] = true
		if name != 0 && m.alwaysHidden(name) && !m.exposed[name] && !w.owned(name) {
			m.t.Fatalf("peer %d is shown entity %d, which has never been in its view", p.ID(), name)
		}
	})
	p.OnDespawn(func(gone replication.Departure) {
		e := gone.Entry
		if ent := m.live[nameOf(e)]; ent != nil && ent.name > m.level().stamp && (m.allVisible() || ent.owner == p.ID() && !ent.everHandedOver) {
			m.t.Fatalf("peer %d loses entity %d, which has never left its view", p.ID(), ent.name)
		}
	})
}

// checkFrame checks what must hold in each of a player's frames.
func (m *model) checkFrame(p *modelPlayer) {
	p.invariants.checkFrame()
	if p.Err != nil || p.ID() == ecs.Nobody {
		return
	}
	m.checkInputWasSimulated(p)
	m.checkLevel(p)
	m.checkFamilies(p)
	m.checkShownReferences(p)
	if m.calm {
		m.noteLostRuns(p)
		if !m.recovered(p) {
			p.lastTickInBreak = p.Tick()
		}
		m.checkWalkers(p)
	}
}

// player returns the player with an id, or nil if it has left.
func (m *model) player(id ecs.PeerID) *modelPlayer {
	for _, p := range m.Players {
		if p.ID() == id && id != ecs.Nobody {
			return m.playerOf[p]
		}
	}
	return nil
}

func nameOf(e *donburi.Entry) int32 {
	if !e.HasComponent(cName) {
		return 0
	}
	return cName.Get(e).N
}

// checkReliable fails unless the players who have been there since a moment have seen each later entity of the reliable kind, however short its life.
func (m *model) checkReliable(since int32, present []*netsim.Player) {
	for _, p := range present {
		if !m.allVisible() || m.level().stamp > since || !slices.Contains(m.Players, p) {
			continue
		}
		for _, name := range m.reliableNames {
			missed := func() bool { return name > since && !m.shown[peerEntity{p.ID(), name}] }
			for end := m.Elapsed() + time.Minute; missed() && m.Elapsed() < end; {
				m.Run(time.Second) // its ShortLived message may still be on its way
			}
			if missed() {
				m.t.Fatalf("peer %d has missed entity %d, whose kind is reliable", p.ID(), name)
			}
		}
	}
}

// writeAims has a player write the aim of all that it takes to be its own. That counts only if the server has not written since.
func (m *model) writeAims(p *netsim.Player) {
	for _, e := range entriesWith(p.World(), cOwnerAim) {
		ent, aim := m.live[cName.Get(e).N], cOwnerAim.Get(e)
		if ent == nil || ent.aimInDoubt || !ecs.IsMine(e) {
			continue
		}
		aim.Stamped = stampOf(m.nextStamp())
		if m.random.IntN(8) == 0 {
			aim.Data = m.blob(m.lastStamp, 1500)
		}
		if m.random.IntN(3) == 0 {
			aim.References = m.clientReferences(p)
		}
		if current, ok := ent.values[cOwnerAim].(modelAim); ok && current.ServerStamp == aim.ServerStamp {
			ent.values[cOwnerAim], ent.aimWritten = *aim, true
		} else {
			m.overruledAims[peerEntity{p.ID(), ent.name}] = true
		}
	}
}

// pressInputs has a player pay a coin, and perhaps fire, with some of its runners.
func (m *model) pressInputs(p *netsim.Player) {
	for _, e := range entriesWith(p.World(), m.game.input) {
		if ent := m.live[cName.Get(e).N]; ent != nil && m.random.IntN(2) == 0 {
			m.game.input.SetValue(e, modelPlayerInput{1, m.random.IntN(3) == 0})
			ent.paid++
		}
	}
}

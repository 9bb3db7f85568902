package replication_test

import (
	"slices"
	"time"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/netsim"
)

func (m *model) join() {
	m.Network.SetMTU(oneOf(m.random, 508, 700, 1200))
	p := m.Join(nil)
	p.FrameRate = oneOf(m.random, 20, 30, 60, 90)
	if m.entities*m.players > 200 {
		p.FrameRate = oneOf(m.random, 15, 20, 35)
	}
	w := checkInvariants(m.t, p)
	w.owned = func(name int32) bool { return m.owned[peerEntity{p.ID(), name}] }
	w.mayPredict = func(e *donburi.Entry, c donburi.IComponentType) bool {
		name := nameOf(e)
		return c == cPulse && e.HasComponent(m.game.runner) && w.owned(name) || c == cAim && m.overruledAims[peerEntity{p.ID(), name}]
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
		if ent := m.live[nameOf(e)]; ent != nil && ent.name > m.levelStamp && (m.allVisible() || ent.owner == p.ID() && !ent.everHandedOver) {
			m.t.Fatalf("peer %d loses entity %d, which has never left its view", p.ID(), ent.name)
		}
	})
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
		if !m.allVisible() || m.levelStamp > since || !slices.Contains(m.Players, p) {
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

// disruptSession does something to a player's session, or to all of them.
func (m *model) disruptSession(p *netsim.Player) {
	peer, admitted := m.Server.Peer(p.ID())
	_, away := m.away[p]
	switch n := m.random.IntN(12); {
	case n < 2 && len(m.Players) < m.players+2:
		m.join()
	case n == 2:
		m.changeLevel()
	case n < 5:
		p.Stall(m.upTo(1500 * time.Millisecond))
	case n < 7:
		p.Conn.Outage(m.upTo(2500 * time.Millisecond))
	case !admitted || away:
	case n < 8 && len(m.Players) > 1:
		peer.Kick("its turn is over")
		p.Leave()
	case n < 9:
		p.Reconnect()
	case n < 11:
		p.Conn.Break()
		m.away[p] = m.Elapsed() + m.upTo(1500*time.Millisecond)
	}
}

func (m *model) upTo(d time.Duration) time.Duration { return time.Duration(m.random.Int64N(int64(d))) }

// resume brings back the players who are to be away no longer than until then.
func (m *model) resume(until time.Duration) {
	for _, p := range m.Players {
		if back, away := m.away[p]; away && back <= until {
			p.Reconnect()
			delete(m.away, p)
		}
	}
}

// writeAims has a player write the aim of all that it takes to be its own. That counts only if the server has not written since.
func (m *model) writeAims(p *netsim.Player) {
	for _, e := range entriesWith(p.World(), cAim) {
		ent, aim := m.live[cName.Get(e).N], cAim.Get(e)
		if ent == nil || ent.aimInDoubt || !ecs.IsMine(e) {
			continue
		}
		aim.Stamped = stampOf(m.nextStamp())
		if m.random.IntN(8) == 0 {
			aim.Data = m.blob(m.lastStamp, 1500)
		}
		if current, ok := ent.values[cAim].(stateAim); ok && current.ServerStamp == aim.ServerStamp {
			ent.values[cAim], ent.aimWritten = *aim, true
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

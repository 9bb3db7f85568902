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
	if p.FrameRate = oneOf(m.random, 20, 30, 60, 90); m.things*m.players > 200 {
		p.FrameRate = oneOf(m.random, 15, 20, 35)
	}
	w := watchGuarantees(m.t, p)
	w.owned = func(name int32) bool { return m.owned[sighting{p.ID(), name}] }
	w.guesses = func(e *donburi.Entry, c donburi.IComponentType) bool {
		name := nameOf(e)
		return c == mPulse && e.HasComponent(m.game.runner) && w.owned(name) || c == yAim && m.futile[sighting{p.ID(), name}]
	}
	p.OnSpawn(func(e *donburi.Entry) {
		name := nameOf(e)
		if m.shown[sighting{p.ID(), name}] = true; name != 0 && m.classified(name) && !m.exposed[name] && !w.owned(name) {
			m.t.Fatalf("peer %d is shown entity %d, which has never been in its view", p.ID(), name)
		}
	})
	p.OnDespawn(func(gone replication.Departure) {
		e := gone.Entry
		if th := m.live[nameOf(e)]; th != nil && th.name > m.level && (m.open() || th.owner == p.ID() && !th.traded) {
			m.t.Fatalf("peer %d loses entity %d, which has never left its view", p.ID(), th.name)
		}
	})
}

func nameOf(e *donburi.Entry) int32 {
	if !e.HasComponent(yName) {
		return 0
	}
	return yName.Get(e).N
}

// checkSparks fails unless the players who have been there since a moment have seen each later spark, however short its life.
func (m *model) checkSparks(since int32, present []*netsim.Player) {
	for _, p := range present {
		if !m.open() || m.level > since || !slices.Contains(m.Players, p) {
			continue
		}
		for _, name := range m.sparks {
			missed := func() bool { return name > since && !m.shown[sighting{p.ID(), name}] }
			for end := m.Elapsed() + time.Minute; missed() && m.Elapsed() < end; {
				m.Run(time.Second) // its ghost may be on its way still
			}
			if missed() {
				m.t.Fatalf("peer %d has missed entity %d, whose kind is reliable", p.ID(), name)
			}
		}
	}
}

// upset does something to a player's session, or to all of them.
func (m *model) upset(p *netsim.Player) {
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

// aim has a player write the aim of all that it takes to be its own. That counts only if the server has not written since.
func (m *model) aim(p *netsim.Player) {
	for _, e := range entriesWith(p.World(), yAim) {
		th, aim := m.live[yName.Get(e).N], yAim.Get(e)
		if th == nil || th.handed || !ecs.IsMine(e) {
			continue
		}
		if aim.Stamped = stampOf(m.tick()); m.random.IntN(8) == 0 {
			aim.Data = m.blob(m.clock, 1500)
		}
		if current, ok := th.values[yAim].(yardAim); ok && current.Era == aim.Era {
			th.values[yAim], th.aimed = *aim, true
		} else {
			m.futile[sighting{p.ID(), th.name}] = true
		}
	}
}

// press has a player pay a coin, and perhaps fire, with some of its runners.
func (m *model) press(p *netsim.Player) {
	for _, e := range entriesWith(p.World(), m.game.pad) {
		if th := m.live[yName.Get(e).N]; th != nil && m.random.IntN(2) == 0 {
			m.game.pad.SetValue(e, modelPad{1, m.random.IntN(3) == 0})
			th.paid++
		}
	}
}

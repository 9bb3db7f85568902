package replication_test

import (
	"fmt"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/netsim"
)

// This file has the faults of rough histories, which overlap at random. Calm ones are in model_recovery_test.go.

// roughConditions returns a network for one round, which may be far too bad to play on.
func (m *model) roughConditions() netsim.Conditions {
	const ms = time.Millisecond
	if m.random.IntN(5) == 0 {
		return oneOf(m.random, netsim.HomeWiFi(), netsim.Train(), netsim.Satellite())
	}
	beyondHistory := 36 * time.Second / time.Duration(m.game.sendRate)
	return netsim.Conditions{
		RTT:       oneOf(m.random, 0, 30*ms, 30*ms, 100*ms, 100*ms, 100*ms, 400*ms, 400*ms, 800*ms, beyondHistory),
		Asymmetry: oneOf(m.random, 0, 0, 0.8, -0.8), Jitter: oneOf(m.random, 0, 10*ms, 80*ms, 200*ms),
		Loss: oneOf(m.random, 0, 0.05, 0.3), Burst: oneOf(m.random, 0.0, 0, 6),
		Duplicate: oneOf(m.random, 0, 0.2), Reorder: oneOf(m.random, 0, 0.3),
		Bandwidth: oneOf(m.random, 0, 0, 0, 16_000), Queue: oneOf(m.random, 100*ms, time.Second, 5*time.Second),
	}
}

func (m *model) setConditions(c netsim.Conditions) {
	m.conditions = c
	m.Network.SetConditions(c)
}

// logBreak notes a break for the report of a failure.
func (m *model) logBreak(format string, args ...any) {
	m.breaks = append(m.breaks, fmt.Sprintf("at %v: ", m.Elapsed().Round(time.Millisecond))+fmt.Sprintf(format, args...))
}

// disrupt does something to a player's session, or to all of them.
func (m *model) disrupt(p *netsim.Player) {
	_, away := m.away[p]
	length := m.upTo(1500 * time.Millisecond)
	switch n := m.random.IntN(17); {
	case n < 2 && len(m.Players) < m.players+2:
		m.join()
	case n < 4:
		m.changeLevel()
	case n < 6:
		m.logBreak("peer %d stalls for %v", p.ID(), length)
		p.Stall(length)
	case n < 8:
		m.logBreak("peer %d has an outage of %v", p.ID(), length*5/3)
		p.Conn.Outage(length * 5 / 3)
	case n < 10:
		m.logBreak("peer %d has a frame of %v", p.ID(), length/5)
		p.Stall(length / 5)
	case n < 11:
		m.logBreak("the server stalls for %v", length)
		m.StallServer(length)
	case n < 12:
		m.setConditions(m.roughConditions())
		m.logBreak("the network becomes %+v", m.conditions)
	case p.Peer() == nil || away:
	case n < 13 && len(m.Players) > 1:
		m.logBreak("peer %d is kicked", p.ID())
		p.Peer().Kick("its turn is over")
		p.Leave()
	case n < 14:
		m.logBreak("peer %d changes its connection", p.ID())
		p.Reconnect()
	default:
		m.breakConnection(p, length)
	}
}

// changePace pauses, resumes or slows the game, or gives a player another input delay.
func (m *model) changePace() {
	switch m.random.IntN(5) {
	case 0:
		m.logBreak("the game is paused")
		m.Server.Pause()
	case 1, 2:
		m.logBreak("the game is resumed")
		m.Server.Unpause()
	case 3:
		speed := oneOf(m.random, 0.1, 0.3, 0.75, 1)
		m.logBreak("the speed becomes %v", speed)
		require.NoError(m.t, m.Server.SetSpeed(speed))
	default:
		p, delay := oneOf(m.random, m.Players...), replication.InputDelay{Min: m.random.IntN(5), Max: oneOf(m.random, 0, 12)}
		m.logBreak("peer %d has the input delay %v", p.ID(), delay)
		require.NoError(m.t, p.SetInputDelay(delay))
	}
}

func (m *model) upTo(d time.Duration) time.Duration {
	return time.Duration(m.random.Int64N(int64(d))).Round(time.Millisecond)
}

// breakConnection keeps a player away for a while.
func (m *model) breakConnection(p *netsim.Player, length time.Duration) {
	m.logBreak("peer %d is away for %v", p.ID(), length)
	p.Conn.Break()
	m.away[p] = m.Elapsed() + length
}

// resume brings back the players who are to be away no longer than until then.
func (m *model) resume(until time.Duration) {
	for _, p := range m.Players {
		if back, away := m.away[p]; away && back <= until {
			p.Reconnect()
			delete(m.away, p)
		}
	}
}

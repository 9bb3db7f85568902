package replication_test

import (
	"math"
	"time"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication/netsim"
	"github.com/oyako-net/oyako/systems"
)

// This file has the faults of calm histories, and what must be back to normal after each.

const (
	recoveryTime   = time.Second
	delayTolerance = 100 * time.Millisecond
	// recurringBreaksDelay is the most that breaks which keep coming back may add to the display delay.
	recurringBreaksDelay = 250 * time.Millisecond
	// longRTT is the round trip beyond which a player has that much longer to recover, since its clocks need one to hear of a change.
	longRTT = 300 * time.Millisecond
)

// recovery is a player's state between breaks.
type recovery struct {
	recoveredAt     time.Duration   // when all must be back to normal; 0 until its first frame
	breakEnds       []time.Duration // of all its breaks, in order
	down, up        arrivals
	delayNormalAt   time.Duration // the last frame in which the display delay was as it should be
	lastTickInBreak int64         // the last that it ran before it had to have recovered
	lateTicks       []int64       // those of the last second at which the server lacked its input
}

// arrivals watches one direction of a connection for runs of lost datagrams.
type arrivals struct {
	received, sent int64         // the counts at the last arrival
	at             time.Duration // when that was
}

// goodConditions returns a network on which the game must feel right.
func (m *model) goodConditions() netsim.Conditions {
	const ms = time.Millisecond
	if m.random.IntN(4) == 0 {
		return oneOf(m.random, netsim.HomeWiFi(), netsim.Train(), netsim.Satellite())
	}
	return netsim.Conditions{
		RTT: oneOf(m.random, 0, 30*ms, 100*ms, 100*ms, 200*ms), Asymmetry: oneOf(m.random, 0, 0, 0.8, -0.8),
		Jitter: oneOf(m.random, 0, 0, 10*ms, 40*ms), Loss: oneOf(m.random, 0, 0, 0, 0.02), Duplicate: oneOf(m.random, 0, 0, 0.1),
	}
}

// playBreaks plays a few breaks, each followed by the time to recover and by some normal play.
func (m *model) playBreaks() {
	m.act(2*time.Second + 3*m.conditions.RTT)
	for range 3 {
		m.playBreak(m.playerOf[oneOf(m.random, m.Players...)])
		m.act(m.timeToRecover() + 500*time.Millisecond + m.upTo(time.Second))
	}
}

// playBreak breaks something for a player or for all, and acts until that is over.
func (m *model) playBreak(p *modelPlayer) {
	length := 100*time.Millisecond + m.upTo(oneOf(m.random, time.Second, 2*time.Second, 4*time.Second))
	switch m.random.IntN(9) {
	case 0:
		m.logBreak("peer %d has an outage of %v", p.ID(), length)
		p.Conn.Outage(length)
		m.actThroughBreak(length, p.Player)
	case 1:
		m.logBreak("peer %d stalls for %v", p.ID(), length)
		p.Stall(length)
		m.actThroughBreak(length, p.Player)
	case 2:
		m.logBreak("the server stalls for %v", length)
		m.StallServer(length)
		m.actThroughBreak(length, m.Players...)
	case 3:
		m.playSlowFrames(p)
	case 4:
		m.playStepInRTT()
	case 5:
		m.playFullQueue(p, length)
	case 6:
		usual := p.Drift
		p.Drift = oneOf(m.random, 0.05, -0.05)
		m.logBreak("the clock of peer %d drifts by %v for %v", p.ID(), p.Drift, length)
		m.actThroughBreak(length, p.Player)
		p.Drift = usual
	case 7:
		m.breakConnection(p.Player, length)
		m.actThroughBreak(length, p.Player)
		m.noteBreak(p, m.conditions.RTT) // it resumes in a round trip
		m.act(m.conditions.RTT)
	case 8:
		m.changeLevel()
		m.actThroughBreak(2*m.conditions.RTT, m.Players...) // the level, its acknowledgement, and the first snapshot
	}
}

func (m *model) playSlowFrames(p *modelPlayer) {
	for range 1 + m.random.IntN(5) {
		length := 80*time.Millisecond + m.upTo(220*time.Millisecond)
		m.logBreak("peer %d has a frame of %v", p.ID(), length)
		p.Stall(length)
		m.actThroughBreak(length+m.upTo(100*time.Millisecond), p.Player)
	}
}

// playStepInRTT is over when the first datagram of the new route and the last of the old have arrived.
func (m *model) playStepInRTT() {
	const ms = time.Millisecond
	before, after := m.conditions, m.conditions
	after.RTT = oneOf(m.random, 20*ms, 100*ms, 200*ms, 300*ms, 600*ms)
	m.logBreak("the round trip goes from %v to %v", before.RTT, after.RTT)
	m.setConditions(after)
	longerWay := float64(max(before.RTT, after.RTT)) * (1 + math.Abs(after.Asymmetry)) / 2
	m.actThroughBreak(time.Duration(longerWay), m.Players...)
}

// playFullQueue narrows a player's link to less than it needs, behind a deep queue.
// Once that is empty, the budget has longer to recover than after other breaks.
func (m *model) playFullQueue(p *modelPlayer, length time.Duration) {
	narrow := m.conditions
	narrow.Bandwidth, narrow.Queue = oneOf(m.random, 1000, 2000, 4000), oneOf(m.random, 500*time.Millisecond, 2*time.Second)
	m.logBreak("peer %d has %d bytes a second behind a queue of %v, for %v", p.ID(), narrow.Bandwidth, narrow.Queue, length)
	p.Conn.SetConditions(narrow)
	m.narrowed = true
	m.actThroughBreak(length, p.Player)
	p.Conn.SetConditions(m.conditions)
	longer := 4 * m.timeToRecover()
	if m.conditions.Jitter >= 40*time.Millisecond {
		longer *= 2 // the controller needs longer rounds to tell a queue from jitter
	}
	m.actThroughBreak(narrow.Queue+longer, p.Player)
	m.narrowed = false
	p.breakEnds = append(p.breakEnds, m.Elapsed(), m.Elapsed()) // snapshots have come in fits and starts
}

func (m *model) actThroughBreak(length time.Duration, players ...*netsim.Player) {
	for _, p := range players {
		m.noteBreak(m.playerOf[p], length)
	}
	m.act(length)
}

// noteBreak notes that a player is in a break, which ends after a while.
func (m *model) noteBreak(p *modelPlayer, remaining time.Duration) {
	end := m.Elapsed() + remaining
	p.recoveredAt = max(p.recoveredAt, end+m.timeToRecover())
	if n := len(p.breakEnds); n > 0 && m.Elapsed()-p.breakEnds[n-1] < 4*m.sendInterval() {
		p.breakEnds[n-1] = max(p.breakEnds[n-1], end) // it is the same break
		return
	}
	p.breakEnds = append(p.breakEnds, end)
}

// breaksRecur reports whether a player may have had three breaks within the snapshots that its display delay is chosen by.
func (m *model) breaksRecur(p *modelPlayer) bool {
	const longestTwoBreaks = 10 * time.Second
	n := len(p.breakEnds)
	return m.conditions.Burst > 1 || n >= 3 && m.Elapsed()-p.breakEnds[n-3] < 96*m.sendInterval()+longestTwoBreaks
}

func (m *model) timeToRecover() time.Duration {
	if m.conditions.RTT > longRTT {
		return recoveryTime + m.conditions.RTT
	}
	return recoveryTime
}

// recovered reports whether a player is outside a break and the time to recover from it.
func (m *model) recovered(p *modelPlayer) bool {
	return p.recoveredAt != 0 && m.Elapsed() > p.recoveredAt
}

func (m *model) sendInterval() time.Duration { return time.Second / time.Duration(m.game.sendRate) }

func (p *modelPlayer) frameTime() time.Duration { return time.Second / time.Duration(p.FrameRate) }

// longestOrdinaryGap returns how long a player may go without a datagram, short of a break. On a lossy link, two may be lost in a row.
func (m *model) longestOrdinaryGap(p *modelPlayer) time.Duration {
	gap := m.sendInterval() + 2*m.conditions.Jitter + p.frameTime()
	if m.conditions.Loss > 0 {
		gap += 2 * m.sendInterval()
	}
	return gap
}

// noteLostRuns takes joining for a break, and so too a longer run of lost datagrams, which is a short outage.
func (m *model) noteLostRuns(p *modelPlayer) {
	if p.recoveredAt == 0 {
		m.noteBreak(p, 2*m.conditions.RTT)
	}
	if m.conditions.Loss == 0 {
		return
	}
	client, server := p.Stats(), p.Peer().Stats()
	down := p.down.silence(m.Elapsed(), client.Received.Datagrams, server.Sent.Datagrams)
	up := p.up.silence(m.Elapsed(), server.Received.Datagrams, client.Sent.Datagrams)
	if max(down, up) > m.longestOrdinaryGap(p) {
		m.noteBreak(p, 0)
	}
}

// silence returns for how long nothing had arrived. It is 0 if the other side has sent nothing either, which is not the network's fault.
func (a *arrivals) silence(now time.Duration, received, sent int64) time.Duration {
	last := *a
	if received != last.received {
		*a = arrivals{received, sent, now}
	}
	if sent < last.sent+2 {
		return 0
	}
	return now - last.at
}

// checkDelay fails if a recovered player is shown the first walker much later than its network calls for, or if Stats says otherwise.
func (m *model) checkDelay(p *modelPlayer, shownAt float32) {
	if !m.recovered(p) {
		return
	}
	behind := time.Duration(float64(cStride.Get(m.walkers[0].entry).Pos.X-shownAt) / walkSpeed * float64(time.Second))
	wayDown := time.Duration(float64(m.conditions.RTT) * (1 - m.conditions.Asymmetry) / 2)
	delay := behind - wayDown
	// Normal is just enough to bridge an ordinary gap.
	// A client cannot tell a short break from a lossy link, so it may allow for two lost snapshots on any.
	normal := 3*m.sendInterval() + 2*m.conditions.Jitter + p.frameTime()
	if m.breaksRecur(p) {
		normal += recurringBreaksDelay
	}
	stated := p.Stats().Delay
	if delay <= normal+delayTolerance && (stated-delay).Abs() <= delayTolerance+m.conditions.Jitter+m.duration(1) {
		p.delayNormalAt = m.Elapsed()
	}
	// One entity may wait for a part of a snapshot that was lost, while the others go on.
	if m.Elapsed()-max(p.delayNormalAt, p.recoveredAt) > m.longestOrdinaryGap(p) {
		m.t.Fatalf("peer %d has not recovered: others are shown %v behind what could have arrived; %v is normal, and Stats.Delay is %v",
			p.ID(), delay, normal, stated)
	}
}

// checkInputIsOnTime fails if the server lacks a recovered player's input, or does not know what the player saw when it pressed.
func (m *model) checkInputIsOnTime(t *ecs.Tick, till *donburi.Entry) {
	p := m.player(ecs.Owner(till))
	if !m.calm || p == nil || !m.recovered(p) || t.Number() <= p.lastTickInBreak {
		return
	}
	input := m.game.tillInput.Get(till)
	if input.Tick != t.Number() {
		m.noteLateInput(p, t.Number())
	} else if input.Press && input.Saw != 0 && len(p.lateTicks) == 0 && m.conditions.RTT <= longRTT {
		seen, _ := systems.Seen(t, till, m.walkers[0].entry, cStride)
		tolerance := 0.01
		if m.conditions.Loss > 0 || m.conditions.Jitter > 0 {
			tolerance += 2 * m.sendInterval().Seconds() // an entity waits for a lost or late part of a snapshot
		}
		if off := math.Abs(float64(seen.Pos.X-input.Saw)) / walkSpeed; off > tolerance {
			m.t.Fatalf("peer %d has not recovered: lag compensation is %.0f ms off what it was shown", p.ID(), 1000*off)
		}
	}
	for len(p.lateTicks) > 0 && t.Number()-p.lateTicks[0] > int64(m.game.tickRate) {
		p.lateTicks = p.lateTicks[1:]
	}
}

// noteLateInput fails unless loss or jitter explains it. A client sends early enough for one lost datagram, but not for two.
func (m *model) noteLateInput(p *modelPlayer, tick int64) {
	p.lateTicks = append(p.lateTicks, tick)
	allowed := 0
	if m.conditions.Jitter > 0 {
		allowed = m.game.tickRate / 10
	}
	if m.conditions.Loss > 0 {
		allowed = m.game.tickRate / 2
	}
	if len(p.lateTicks) > allowed {
		m.t.Fatalf("peer %d has not recovered: its inputs were late at ticks %v", p.ID(), p.lateTicks)
	}
}

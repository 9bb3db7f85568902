package replication_test

import (
	"math/bits"
	"slices"
	"time"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/netsim"
)

// Inputs count up to about a second late. Between these two, either outcome is right.
const (
	mustCountWithin = 750 * time.Millisecond
	mayCountWithin  = 1250 * time.Millisecond
)

const allCoins = 1<<30 - 1

// modelTillInput is the input of a till: an entity that each player has from joining to leaving, through all levels.
type modelTillInput struct {
	// Coins adds up coins of one bit each, so a sum says which coins are in it.
	Coins int32 `net:"summed"`
	Press bool  `net:"pressed"`
	// Tick is the client's tick. It tells the server how new an input it has.
	Tick int64
	// Saw is where the player was shown the first walker, or 0.
	Saw float32
}

// till follows a player's presses and coins from its frames, through its live ticks, to the server's.
type till struct {
	// What frames have written, and no tick has simulated yet.
	writtenCoins int32
	writtenPress bool
	passedOver   bool // a tick has run without those; a later one of the same frame must have them

	open      []*simulatedInput
	openCoins int32 // in those
	// Presses since open was last empty: simulated by the client, owed by now, and counted by the server.
	simulated, owed, counted int
	crossedLevel             bool // some of those were for a level that has ended

	// Of the inputs that could count no longer: those whose coins had not, and the presses that had not.
	lostSums, lostPresses int

	simulatedTick int64 // the client's last
	newestTick    int64 // of the inputs that the server has applied
}

// simulatedInput is a live tick that had a press or coins, for as long as those may still count.
type simulatedInput struct {
	tick      int64
	at        time.Duration // when it ran
	level     *modelLevel
	press     bool
	coins     int32
	sentAlone bool  // its client has skipped ticks since, so it may not travel with the later ones
	uncounted int32 // of those coins
	// heardAt is the server's tick when it first had an input of this tick or a later one, or 0.
	// The datagram that brought that was sent after this tick, and so could have brought this one.
	heardAt int64
	late    time.Duration // how old it was then, by the server's ticks or by the clock
}

func (m *model) spawnTill(p *replication.Peer) {
	m.Server.Spawn(p, m.game.till)
	m.tills[p.ID()] = &till{}
}

// settledAfter reports whether the server has had an input for a later tick, and all that must count has done so.
func (l *till) settledAfter(tick int64) bool {
	return l.newestTick > tick && !slices.ContainsFunc(l.open, func(in *simulatedInput) bool { return in.heardAt == 0 })
}

// writeTillInput presses and pays now and then, ahead of a frame.
func (m *model) writeTillInput(p *modelPlayer) {
	l := m.tills[p.ID()]
	e, ok := p.Mine(m.game.till)
	if !ok || l == nil || !m.acting || m.changesPace {
		return
	}
	input := m.game.tillInput.Get(e)
	input.Saw = m.firstWalkerAsShown(p)
	const perSecond = 6
	if m.random.IntN(p.FrameRate) < perSecond {
		input.Press, l.writtenPress = true, true
	}
	if free := allCoins &^ (l.openCoins | l.writtenCoins); free != 0 && m.random.IntN(p.FrameRate) < perSecond {
		coin := int32(1) << bits.TrailingZeros32(uint32(free))
		input.Coins += coin
		l.writtenCoins |= coin
	}
}

func (g *modelGame) numberInputs(t *ecs.Tick) {
	for e := range t.Each(g.tillInput) {
		g.tillInput.Get(e).Tick = t.Number()
	}
}

// reportInputs is the shared system that tells the model of each till's input, in live ticks and on the server.
func (g *modelGame) reportInputs(t *ecs.Tick) {
	if t.IsReplay() {
		return
	}
	m := *g.model.Get(t.World())
	for e := range t.Each(g.tillInput) {
		owner, input := ecs.Owner(e), g.tillInput.GetValue(e)
		switch {
		case m.tills[owner] == nil: // its player has left
		case t.IsServer():
			m.countInput(owner, input, t.Number())
			m.checkInputIsOnTime(t, e)
		default:
			m.simulateInput(m.player(owner), input, t.Number())
		}
	}
}

// simulateInput notes a live tick's input, which must be what the frames since the last tick have written.
func (m *model) simulateInput(p *modelPlayer, input modelTillInput, tick int64) {
	l := m.tills[p.ID()]
	if tick != l.simulatedTick+1 {
		for _, in := range l.open {
			in.sentAlone = in.sentAlone || in.heardAt == 0
		}
	}
	l.simulatedTick = tick
	if input.Coins == 0 && !input.Press {
		l.passedOver = l.writtenCoins != 0 || l.writtenPress
		return
	}
	if input.Coins != l.writtenCoins || input.Press != l.writtenPress {
		m.t.Fatalf("peer %d simulates coins %b and press %v, but its frames wrote %b and %v", p.ID(), input.Coins, input.Press, l.writtenCoins, l.writtenPress)
	}
	l.writtenCoins, l.writtenPress, l.passedOver = 0, false, false
	l.open = append(l.open, &simulatedInput{tick: tick, at: m.Elapsed(), level: m.levelNamed(p.Level()), press: input.Press, coins: input.Coins, uncounted: input.Coins})
	l.openCoins |= input.Coins
	if input.Press {
		l.simulated++
	}
}

// checkInputWasSimulated fails if a frame has run ticks, and none of them had what was written before it.
func (m *model) checkInputWasSimulated(p *modelPlayer) {
	if l := m.tills[p.ID()]; l != nil && l.passedOver {
		m.t.Fatalf("peer %d has not simulated coins %b and press %v", p.ID(), l.writtenCoins, l.writtenPress)
	}
}

// countInput notes the input of one of the server's ticks, and fails if anything counts twice, or has not counted in time.
func (m *model) countInput(peer ecs.PeerID, input modelTillInput, tick int64) {
	l := m.tills[peer]
	l.newestTick = max(l.newestTick, input.Tick)
	strayCoins := input.Coins
	for _, in := range l.open {
		paid := strayCoins & in.uncounted
		strayCoins &^= paid
		in.uncounted &^= paid
		if in.heardAt == 0 && in.tick <= l.newestTick {
			in.heardAt, in.late = tick, max(m.duration(tick-in.tick), m.Elapsed()-in.at)
		}
	}
	if input.Press {
		l.counted++
	}
	if strayCoins != 0 || l.counted > l.simulated {
		m.t.Fatalf("at tick %d the server counts what peer %d did not simulate, has counted before, or is far too late: coins %b, %d presses",
			tick, peer, strayCoins, max(l.counted-l.simulated, 0))
	}
	m.closeInputs(peer, tick)
}

func (m *model) duration(ticks int64) time.Duration {
	return time.Duration(ticks) * time.Second / time.Duration(m.game.tickRate)
}

// closeInputs judges the inputs that can count no longer.
func (m *model) closeInputs(peer ecs.PeerID, tick int64) {
	l := m.tills[peer]
	for len(l.open) > 0 && l.open[0].heardAt != 0 && m.duration(tick-l.open[0].heardAt) > mayCountWithin {
		in := l.open[0]
		l.open = l.open[1:]
		l.openCoins &^= in.coins
		if in.level != m.level() {
			l.crossedLevel = true
			continue
		}
		if in.uncounted != 0 {
			l.lostSums++
		}
		// What travels in a datagram of its own, as an old sum does, may be lost every time. It is then counted as dropped.
		inTime, lossless := in.late <= mustCountWithin, m.calm && m.conditions.Loss == 0 && !m.narrowed
		if in.press && inTime && (lossless || !in.sentAlone) {
			l.owed++
		}
		if l.counted < l.owed || in.uncounted != 0 && inTime && lossless {
			m.t.Fatalf("the server has missed inputs of peer %d up to tick %d, at most %v late: coins %b, %d presses",
				peer, in.tick, in.late, in.uncounted, max(l.owed-l.counted, 0))
		}
	}
	if len(l.open) == 0 {
		if !l.crossedLevel {
			l.lostPresses += l.simulated - l.counted
		}
		l.simulated, l.owed, l.counted, l.crossedLevel = 0, 0, 0, false
	}
}

// uncountedLosses returns by how many inputs those that a player has lost exceed those that Stats has as dropped.
func (m *model) uncountedLosses(p *netsim.Player) int64 {
	l := m.tills[p.ID()]
	return int64(max(l.lostSums, l.lostPresses)) - p.Stats().DroppedInputs - p.Peer().Stats().DroppedInputs
}

package lobby

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/oyako-net/oyako/replication"
)

// Stats describes one node. Counts run from its start.
type Stats struct {
	// Games is by name.
	Games map[string]GameStats
	// Refusals counts the requests and tickets that this node has turned down, with an entry for every reason.
	Refusals map[Refusal]int64
	// CutOff is true while the directory is out of reach, or denies the node access.
	CutOff bool
	// Denied is nil unless the directory denies the node access. Then it matches [ErrDirectoryDenied], and names the mend.
	Denied error
}

// GameStats describes the rooms of one game. Traffic is that of ticket holders, counted once a second.
type GameStats struct {
	// Rooms counts the open ones, and Players and Spectators add up their listings.
	Rooms, Players, Spectators int
	// Panics counts the rooms that a panic has ended.
	Panics int64

	// Ticks counts updates of a room's servers, and TickTime is what they took, without OnUpdate and waiting for the lock.
	Ticks    int64
	TickTime time.Duration
	// TicksWithin counts those that took no longer than each of several times.
	TicksWithin map[time.Duration]int64

	// Sent and Received are seen from the node.
	Sent, Received replication.Traffic
	// Lost estimates how many of the datagrams sent did not arrive.
	Lost float64
}

// tickBounds are the keys of GameStats.TicksWithin.
var tickBounds = [...]time.Duration{
	50 * time.Microsecond, 100 * time.Microsecond, 250 * time.Microsecond, 500 * time.Microsecond, time.Millisecond, 2 * time.Millisecond,
	4 * time.Millisecond, 8 * time.Millisecond, 16 * time.Millisecond, 33 * time.Millisecond, 100 * time.Millisecond,
}

// gameCounters accumulates a game's GameStats. It is safe from any goroutine.
type gameCounters struct {
	mu          sync.Mutex
	counts      GameStats
	tickBuckets [len(tickBounds) + 1]int64 // ticks, by the first bound that they did not exceed
}

func (c *gameCounters) addTick(took time.Duration) {
	bucket, _ := slices.BinarySearch(tickBounds[:], took)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.tickBuckets[bucket]++
	c.counts.Ticks++
	c.counts.TickTime += took
}

func (c *gameCounters) addPanic() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.counts.Panics++
}

// addTraffic adds what a peer has sent and received since the statistics in counted, and updates those.
func (c *gameCounters) addTraffic(p *replication.Peer, counted *replication.Stats) {
	now := p.Stats()
	c.mu.Lock()
	defer c.mu.Unlock()
	addSince(&c.counts.Sent, now.Sent, counted.Sent)
	addSince(&c.counts.Received, now.Received, counted.Received)
	c.counts.Lost += now.Loss * float64(now.Sent.Datagrams-counted.Sent.Datagrams)
	*counted = now
}

func addSince(sum *replication.Traffic, now, before replication.Traffic) {
	sum.Datagrams += now.Datagrams - before.Datagrams
	sum.Payload += now.Payload - before.Payload
	sum.Bytes += now.Bytes - before.Bytes
}

func (c *gameCounters) read() GameStats {
	c.mu.Lock()
	defer c.mu.Unlock()
	s, within := c.counts, int64(0)
	s.TicksWithin = map[time.Duration]int64{}
	for i, bound := range tickBounds {
		within += c.tickBuckets[i]
		s.TicksWithin[bound] = within
	}
	return s
}

// Stats describes this node as it is now.
func (l *Lobby) Stats() Stats {
	s := Stats{Games: map[string]GameStats{}, Refusals: map[Refusal]int64{}, CutOff: l.publishErr.Load() != nil, Denied: l.denial()}
	for name, g := range l.games {
		s.Games[name] = g.counters.read()
	}
	for _, r := range l.ownReport().Rooms {
		g := s.Games[r.Game]
		g.Rooms++
		g.Players += r.Players
		g.Spectators += r.Spectators
		s.Games[r.Game] = g
	}
	for reason := range refusalTexts {
		s.Refusals[reason] = 0
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	maps.Copy(s.Refusals, l.refusals)
	return s
}

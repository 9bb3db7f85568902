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
	// CutOff is true while the directory is out of reach.
	CutOff bool
}

// GameStats describes the rooms of one game. Traffic is that of ticket holders, counted once a second.
type GameStats struct {
	// Rooms counts the open ones, and Players and Spectators add up their listings.
	Rooms, Players, Spectators int
	// Panics counts the rooms that one has ended.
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

var tickBounds = [...]time.Duration{
	50 * time.Microsecond, 100 * time.Microsecond, 250 * time.Microsecond, 500 * time.Microsecond, time.Millisecond, 2 * time.Millisecond,
	4 * time.Millisecond, 8 * time.Millisecond, 16 * time.Millisecond, 33 * time.Millisecond, 100 * time.Millisecond,
}

type tally struct {
	mu     sync.Mutex
	counts GameStats
	ticks  [len(tickBounds) + 1]int64 // by the first bound that they kept to
}

func (t *tally) tick(took time.Duration) {
	bucket, _ := slices.BinarySearch(tickBounds[:], took)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.ticks[bucket]++
	t.counts.Ticks++
	t.counts.TickTime += took
}

func (t *tally) panicked() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.counts.Panics++
}

// traffic adds what a peer has sent and received since it was counted.
func (t *tally) traffic(p *replication.Peer, counted *replication.Stats) {
	now := p.Stats()
	t.mu.Lock()
	defer t.mu.Unlock()
	addSince(&t.counts.Sent, now.Sent, counted.Sent)
	addSince(&t.counts.Received, now.Received, counted.Received)
	t.counts.Lost += now.Loss * float64(now.Sent.Datagrams-counted.Sent.Datagrams)
	*counted = now
}

func addSince(sum *replication.Traffic, now, before replication.Traffic) {
	sum.Datagrams += now.Datagrams - before.Datagrams
	sum.Payload += now.Payload - before.Payload
	sum.Bytes += now.Bytes - before.Bytes
}

func (t *tally) read() GameStats {
	t.mu.Lock()
	defer t.mu.Unlock()
	s, within := t.counts, int64(0)
	s.TicksWithin = map[time.Duration]int64{}
	for i, bound := range tickBounds {
		within += t.ticks[i]
		s.TicksWithin[bound] = within
	}
	return s
}

// Stats describes this node as it is now.
func (l *Lobby) Stats() Stats {
	s := Stats{Games: map[string]GameStats{}, Refusals: map[Refusal]int64{}, CutOff: l.cutOff.Load()}
	for name, g := range l.games {
		s.Games[name] = g.tally.read()
	}
	for _, r := range l.report().Rooms {
		g := s.Games[r.Game]
		g.Rooms, g.Players, g.Spectators = g.Rooms+1, g.Players+r.Players, g.Spectators+r.Spectators
		s.Games[r.Game] = g
	}
	for reason := range explanations {
		s.Refusals[reason] = 0
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	maps.Copy(s.Refusals, l.refusals)
	return s
}

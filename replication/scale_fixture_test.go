package replication_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
)

// snapshotInterval is that of a game with the default rates, rounded up.
const snapshotInterval = time.Second/30 + 1

// steppedMatch is a server and its clients on virtual time and a perfect network. Unlike a netsim.Match, it can time the server alone.
type steppedMatch struct {
	t       testing.TB
	game    *ecs.Game
	server  *replication.Server
	clients []*replication.Client
	now     time.Time
}

func newSteppedMatch(t testing.TB, game *ecs.Game) *steppedMatch {
	server, err := replication.NewServer(game, ecs.NewWorld(), nil)
	require.NoError(t, err)
	return &steppedMatch{t: t, game: game, server: server, now: time.Unix(0, 0)}
}

// join adds players, and returns their peers in the order of clients.
func (m *steppedMatch) join(players int) (peers []*replication.Peer) {
	for range players {
		client, err := replication.NewClient(m.game, ecs.NewWorld(), m.server.Connect(), nil)
		require.NoError(m.t, err)
		m.clients = append(m.clients, client)
	}
	m.run(5)
	for _, client := range m.clients[len(m.clients)-players:] {
		peer, ok := m.server.Peer(client.ID())
		require.True(m.t, ok)
		peers = append(peers, peer)
	}
	return peers
}

// step plays the ticks up to the next snapshot, and returns how long the server's Update took.
func (m *steppedMatch) step() time.Duration {
	m.now = m.now.Add(snapshotInterval)
	start := time.Now()
	err := m.server.Update(m.now)
	took := time.Since(start)
	require.NoError(m.t, err)
	m.clients = slices.DeleteFunc(m.clients, func(c *replication.Client) bool { return c.Update(m.now) != nil })
	return took
}

// run plays some snapshots, and returns the server's time for each.
func (m *steppedMatch) run(snapshots int) (times []time.Duration) {
	for range snapshots {
		times = append(times, m.step())
	}
	return times
}

func medianMillis(times []time.Duration) float64 {
	slices.Sort(times)
	return times[len(times)/2].Seconds() * 1000
}

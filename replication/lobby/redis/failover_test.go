//go:build unix

package redis

import (
	"context"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/lobby"
	"github.com/oyako-net/oyako/replication/transport"
)

// The ways in which a primary is replaced.
const (
	killed  = "killed"  // its connections are reset
	hung    = "hung"    // its connections stay open and silent, as when its machine is lost
	retired = "retired" // an operator asks for it, and the server goes on answering
)

var signals = map[string]syscall.Signal{killed: syscall.SIGKILL, hung: syscall.SIGSTOP}

const (
	// maxRecovery runs from the replica's promotion, since how soon that comes is up to Redis and its configuration.
	maxRecovery = 10 * time.Second
	// steadyFor is how long joins must go on working, to count as recovered.
	steadyFor = 3 * time.Second
	// maxStillFrames is half a second. It counts frames, since a busy machine holds up the player and its room alike.
	maxStillFrames = 25
)

// checkFailover has fail make Redis promote a replica, while a match runs on each node and each node joins the other's room.
func checkFailover(t *testing.T, a, b *localNode, replica *server, fail func()) {
	awaitJoins(t, a, b)
	defer startMatch(t, a, b)()
	defer startMatch(t, b, a)()

	failedAt := time.Now()
	fail()
	until(t, nil, "the replica is promoted", func() bool { return replica.says(t, "INFO replication", "role:master") })
	promotedAt := time.Now()
	recoveredAt := promotedAt
	until(t, nil, "joins work steadily", func() bool {
		if joinAcross(t, a, b) != nil || replica.admin.HLen(t.Context(), "oyako:0:nodes").Val() != 2 {
			recoveredAt = time.Now()
		}
		return time.Since(recoveredAt) > steadyFor
	})
	t.Logf("%s: joins work again %.1f s after the fault, and %.1f s after the promotion",
		t.Name(), recoveredAt.Sub(failedAt).Seconds(), recoveredAt.Sub(promotedAt).Seconds())
	assert.Less(t, recoveredAt.Sub(promotedAt), maxRecovery)
	awaitJoins(t, a, b)
	for _, n := range []*localNode{a, b} {
		assert.NotContains(t, n.log.String(), "not ready", "a failover is no denial")
	}
}

// startMatch joins a player to home's room through another node. It plays until finish, which checks that its match never stood still.
func startMatch(t *testing.T, home, through *localNode) (finish func()) {
	ticket, err := through.Join(t.Context(), home.code, lobby.Guest{})
	require.NoError(t, err)
	near, far := transport.Pipe()
	home.Accept(far)
	player, err := replication.NewClient(game, ecs.NewWorld(), near, &replication.ClientOptions{Token: ticket.Token})
	require.NoError(t, err)
	until(t, []*replication.Client{player}, "a match begins", func() bool { return shownTicks(player) > 0 })

	ctx, stop := context.WithCancel(t.Context())
	var playing sync.WaitGroup
	var still, longestStill int
	playing.Go(func() {
		frames := time.NewTicker(20 * time.Millisecond)
		defer frames.Stop()
		for ctx.Err() == nil && err == nil {
			<-frames.C
			before := shownTicks(player)
			err = player.Update(time.Now())
			still++
			if shownTicks(player) > before {
				still = 0
			}
			longestStill = max(longestStill, still)
		}
	})
	return func() {
		stop()
		playing.Wait()
		t.Logf("the match stood still for at most %d frames", longestStill)
		assert.NoError(t, err)
		assert.Less(t, longestStill, maxStillFrames)
		assert.NoError(t, player.Close())
	}
}

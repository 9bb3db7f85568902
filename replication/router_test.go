package replication_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/internal/session"
	"github.com/oyako-net/oyako/replication/netsim"
	"github.com/oyako-net/oyako/replication/transport"
)

func TestARouterLeadsToAServerAndBackOnABadNetwork(t *testing.T) {
	for _, token := range []string{"in", strings.Repeat("in", 4<<10)} {
		m := startWalkMatch(t, cleanNet)
		var branch *session.Branch
		router := session.NewRouter(func(shown string) (*session.Branch, error) {
			if shown != token {
				return nil, errors.New("no such room")
			}
			return branch, nil
		})
		branch = router.NewBranch()
		m.Server.OnJoin(func(peer *replication.Peer) {
			id := uint32(peer.ID())
			branch.AddSession(id, plan.Unwrap(m.Server).Client(id).Resume.Secret)
		})
		m.Server.Listen(branch)
		network := netsim.NewNetwork(1, lossyNet)
		router.Listen(network.Listener())

		player, err := replication.NewClient(m.game, ecs.NewWorld(), network.Dial(), &replication.ClientOptions{Token: token})
		require.NoError(t, err)
		stranger := m.newClient(network.Dial())
		var playerErr, strangerErr error
		wait := func() {
			m.runFrames(9*time.Second, func(now time.Time) {
				network.Advance(frameTime)
				router.Update(now)
				playerErr, strangerErr = player.Update(now), stranger.Update(now)
			})
		}
		wait()
		require.NoError(t, playerErr)
		require.NotNil(t, m.mine(player))
		assert.ErrorContains(t, strangerErr, "no such room")

		require.NoError(t, player.Resume(network.Dial()))
		m.walk(player, 1)
		wait()
		assert.Positive(t, m.position.Get(m.avatar(player)).X)

		require.NoError(t, branch.Close())
		require.NoError(t, player.Resume(network.Dial()))
		wait()
		assert.ErrorContains(t, playerErr, "the session has ended")
	}
}

func TestARouterKeepsLittleOfThoseWhoNeverIntroduceThemselves(t *testing.T) {
	router, now := session.NewRouter(nil), time.Unix(0, 0)
	call := func() transport.Conn {
		near, far := transport.Pipe()
		router.Accept(far)
		return near
	}
	told := func(conn transport.Conn) error {
		_, err := conn.Receive()
		return err
	}
	oldest, silent, flooder := call(), call(), call()
	for range 2046 {
		call()
	}
	for range 200 {
		require.NoError(t, flooder.Send([]byte{}))
	}
	router.Update(now)
	assert.ErrorContains(t, told(oldest), "busy")
	assert.ErrorContains(t, told(flooder), "too much")
	for range 11 {
		assert.NoError(t, told(silent))
		now = now.Add(time.Second)
		router.Update(now)
	}
	assert.ErrorContains(t, told(silent), "in time")
	router.Close()
	assert.ErrorContains(t, told(call()), "shut down")
}

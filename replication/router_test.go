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
		p := throwParty(t, fairWeather)
		var branch *session.Branch
		router := session.NewRouter(func(shown string) (*session.Branch, error) {
			if shown != token {
				return nil, errors.New("no such party")
			}
			return branch, nil
		})
		branch = router.NewBranch()
		p.Server.OnJoin(func(peer *replication.Peer) {
			id := uint32(peer.ID())
			branch.AddSession(id, plan.Unwrap(p.Server).Client(id).Resume.Secret)
		})
		p.Server.Listen(branch)
		street := netsim.NewNetwork(1, foulWeather)
		router.Listen(street.Listener())

		guest, err := replication.NewClient(p.game, ecs.NewWorld(), street.Dial(), &replication.ClientOptions{Token: token})
		require.NoError(t, err)
		stranger := p.client(street.Dial())
		var guestErr, strangerErr error
		wait := func() {
			p.drive(9*time.Second, func(now time.Time) {
				street.Advance(partyFrame)
				router.Update(now)
				guestErr, strangerErr = guest.Update(now), stranger.Update(now)
			})
		}
		wait()
		require.NoError(t, guestErr)
		require.NotNil(t, p.mine(guest))
		assert.ErrorContains(t, strangerErr, "no such party")

		require.NoError(t, guest.Resume(street.Dial()))
		p.walk(guest, 1)
		wait()
		assert.Positive(t, p.spot.Get(p.avatar(guest)).X)

		require.NoError(t, branch.Close())
		require.NoError(t, guest.Resume(street.Dial()))
		wait()
		assert.ErrorContains(t, guestErr, "the session has ended")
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
	oldest, silent, babbler := call(), call(), call()
	for range 2046 {
		call()
	}
	for range 200 {
		require.NoError(t, babbler.Send([]byte{}))
	}
	router.Update(now)
	assert.ErrorContains(t, told(oldest), "busy")
	assert.ErrorContains(t, told(babbler), "too much")
	for range 11 {
		assert.NoError(t, told(silent))
		now = now.Add(time.Second)
		router.Update(now)
	}
	assert.ErrorContains(t, told(silent), "in time")
	router.Close()
	assert.ErrorContains(t, told(call()), "shut down")
}

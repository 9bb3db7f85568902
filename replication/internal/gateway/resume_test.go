package gateway_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/internal/gateway"
)

// cut breaks the client's connection.
func (v *testClient) cut() {
	v.stalled = true
	close(v.toGateway)
	v.run(3 * time.Second) // the gateway waits for its last frames to be taken
}

// resume goes on from a count of frames, on a new connection.
func (v *testClient) resume(received int) *testClient {
	next := v.dial()
	next.world, next.peer, next.secret, next.frames, next.acks = v.world, v.peer, v.secret, received, true
	next.send(table{"type": "resume", "secret": v.secret, "received": received})
	v.settle()
	return next
}

func (s *testServer) players() int { return len(slices.Collect(s.Peers())) }

func TestAResumeIsSentWhatItHasMissed(t *testing.T) {
	withServer(t, nil, nil, func(s *testServer) {
		v := s.joinTicked()
		peer, _ := s.Peer(1)
		say := func(text string) {
			require.NoError(t, chat.Send(s.Server, ecs.ToAll(), Chat{Text: text}))
			s.settle()
		}
		v.stalled = true
		say("on its way")
		v.cut()
		assert.False(t, peer.Connected())
		say("meanwhile")

		next := v.resume(v.frames)
		assert.Equal(t, table{"type": "resumed", "received": v.sent}, next.events[0])
		var texts []any
		for _, m := range next.take("message") {
			texts = append(texts, m["value"].(table)["Text"])
		}
		assert.Equal(t, list{"on its way", "meanwhile"}, texts)
		assert.True(t, peer.Connected())
	})
}

func TestAWrongResumeLeavesTheSessionToTheRightOne(t *testing.T) {
	withServer(t, nil, nil, func(s *testServer) {
		v := s.joinTicked()
		v.cut()
		assert.Contains(t, v.resume(0).bye(), "received: it must be from")
		assert.Contains(t, v.resume(1000).bye(), "received: it must be from")
		stranger := *v
		stranger.secret = "guess"
		assert.Contains(t, stranger.resume(v.frames).bye(), "the session has ended")
		assert.Empty(t, v.resume(v.frames).take("bye"))
		assert.Equal(t, 1, s.players())
	})
}

func TestWhatEndsASessionForGood(t *testing.T) {
	for name, end := range map[string]func(*testClient){
		"leaving":          func(v *testClient) { v.send(table{"type": "leave"}) },
		"a frame too long": func(v *testClient) { v.toGateway <- make([]byte, gateway.MaxFrame+1) },
		"a closed page":    func(v *testClient) { v.toGateway <- nil; v.run(3 * time.Second) },
		"a kick when away": func(v *testClient) { v.cut(); p, _ := v.Peer(1); p.Kick("") },
		"the grace":        func(v *testClient) { v.cut(); v.run(15 * time.Second) },
	} {
		t.Run(name, func(t *testing.T) {
			withServer(t, nil, nil, func(s *testServer) {
				v := s.joinTicked()
				end(v)
				s.settle()
				assert.Zero(t, s.players())
				assert.Contains(t, v.resume(v.frames).bye(), "the session has ended")
			})
		})
	}
}

func TestAClientWhoseProxyGoesAwayComesBackUnnoticed(t *testing.T) {
	withServer(t, nil, nil, func(s *testServer) {
		v := s.joinTicked()
		s.OnConnectionChange(func(*replication.Peer) { t.Error("the game has heard of it") })
		v.toGateway <- nil
		s.run(time.Second)
		next := v.resume(v.frames)
		s.run(5 * time.Second)
		assert.Empty(t, next.take("bye"))
		assert.Equal(t, 1, s.players())
	})
}

func TestOnlySoManySessionsWaitAndOnlySoLong(t *testing.T) {
	withServer(t, &replication.ServerOptions{Grace: time.Hour}, &gateway.Options{MaxClients: 1}, func(s *testServer) {
		first := s.joinTicked()
		first.cut()
		s.joinTicked().cut()
		assert.Equal(t, 1, s.players(), "the second has left at once")
		s.run(30 * time.Second)
		assert.Contains(t, first.resume(first.frames).bye(), "the session has ended")
	})
}

func TestAClientThatNeverAcknowledgesIsSentOneWindow(t *testing.T) {
	withServer(t, nil, nil, func(s *testServer) {
		v := s.dial()
		v.send(table{"type": "hello", "version": 2})
		s.run(5 * time.Second)
		assert.Equal(t, 64, v.frames)
	})
}

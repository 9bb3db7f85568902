package gateway_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/internal/gateway"
	"github.com/oyako-net/oyako/replication/plain"
)

func TestAdmitSeesTheRealCallerAndItsRefusalIsPassedOn(t *testing.T) {
	var got replication.Applicant
	admit := func(a replication.Applicant) (replication.Identity, error) {
		got = a
		return replication.Identity{}, errors.New("members only")
	}
	withServer(t, &replication.ServerOptions{Admit: admit}, nil, func(s *testServer) {
		v := s.joinWith(table{"token": "guest"})
		assert.Equal(t, replication.Applicant{Token: "guest", Transport: "test", Remote: "192.0.2.7:9"}, got)
		assert.Equal(t, []table{{"type": "bye", "reason": "refused by the server: members only"}}, v.events, "and no schema")
	})
}

func TestEveryEndHasItsReason(t *testing.T) {
	for want, end := range map[string]func(*testServer) *testClient{
		"must be a hello, not \"ack\"": func(s *testServer) *testClient { v := s.dial(); v.send(table{"type": "ack"}); return v },
		"version 3 of the protocol":    func(s *testServer) *testClient { v := s.dial(); v.send(table{"type": "hello", "version": 3}); return v },
		"8192 is the most":             func(s *testServer) *testClient { return s.joinWith(table{"token": string(make([]byte, 9000))}) },
		"did not say hello":            func(s *testServer) *testClient { v := s.dial(); s.run(3 * time.Second); return v },
		"sent nothing for 3s":          func(s *testServer) *testClient { v := s.join(); s.run(3 * time.Second); return v },
		"65536 is the most": func(s *testServer) *testClient {
			v := s.join()
			v.toGateway <- make([]byte, gateway.MaxFrame+1)
			return v
		},
		"stream has ended": func(s *testServer) *testClient { v := s.join(); close(v.toGateway); return v },
		"shut down":        func(s *testServer) *testClient { v := s.join(); _ = s.listener.Close(); return v },
		"closing time":     func(s *testServer) *testClient { v := s.join(); _ = s.Close("closing time"); return v },
		"no cheating":      func(s *testServer) *testClient { v := s.join(); p, _ := s.Peer(1); p.Kick("no cheating"); return v },
		"gateway is full":  func(s *testServer) *testClient { s.dial(); s.settle(); return s.join() },
	} {
		t.Run(want, func(t *testing.T) {
			withServer(t, &replication.ServerOptions{Grace: -1}, &gateway.Options{Timeout: 3 * time.Second, MaxClients: 1}, func(s *testServer) {
				v := end(s)
				s.settle()
				assert.Contains(t, v.bye(), want)
				assert.Empty(t, slices.Collect(s.Peers()))
			})
		})
	}
}

func TestAClientIsReadNoFasterThanItsLimits(t *testing.T) {
	for name, c := range map[string]struct {
		opts       gateway.Options
		size, read int
	}{
		"frames": {gateway.Options{Frames: 50}, 1, 150},
		"bytes":  {gateway.Options{Bytes: 64 << 10}, 16 << 10, 13},
	} {
		t.Run(name, func(t *testing.T) {
			withServer(t, nil, &c.opts, func(s *testServer) {
				v := s.join()
				for range 1000 {
					v.toGateway <- make([]byte, c.size)
				}
				s.run(2 * time.Second)
				assert.InDelta(t, c.read, 1000-len(v.toGateway), 2, "a burst and two seconds")
			})
		})
	}
}

func TestWhatIsNoOriginIsRefusedAtTheStart(t *testing.T) {
	_, err := plain.NewListener(game, &plain.Options{Origins: []string{"https://game.example/"}})
	assert.ErrorContains(t, err, `Origins: "https://game.example/" is not an origin`)
}

func TestAPlainClientTakesASessionOver(t *testing.T) {
	admit := func(a replication.Applicant) (replication.Identity, error) {
		return replication.Identity{Key: a.Token}, nil
	}
	withServer(t, &replication.ServerOptions{Admit: admit, MaxPlayers: 1}, nil, func(s *testServer) {
		first := s.joinWith(table{"token": "ann"})
		first.write(table{"Badge": table{"Text": "one"}, "Keys": table{"Jump": true, "Turn": 2}})
		first.send(table{"type": "spawn", "kind": "sign"})
		s.settle()
		require.Empty(t, first.take("error"))

		second := s.joinWith(table{"token": "ann"})
		assert.Contains(t, first.bye(), "joined again")
		assert.Equal(t, first.peer, second.peer)
		assert.Len(t, second.world, len(first.world))
		assert.Equal(t, "one", second.sees(second.me(), "Badge")["Text"])

		second.write(table{"Badge": table{"Text": "two"}, "Keys": table{"Jump": true, "Turn": 3}})
		for id, e := range second.world {
			if e["kind"] == "sign" {
				second.send(table{"type": "despawn", "id": id})
			}
		}
		s.settle()
		assert.Len(t, second.world, len(first.world)-1)
		second.send(table{"type": "spawn", "kind": "sign"})
		s.settle()
		assert.Len(t, second.world, len(first.world))
		assert.Empty(t, second.take("error", "bye"))
		assert.Equal(t, "two", badge.Get(second.avatar()).Text)
		assert.Equal(t, Body{Jumps: 2, Turns: 5}, *body.Get(second.avatar()))
	})
}

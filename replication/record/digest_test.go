package record_test

import (
	"reflect"

	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/internal/ecs/plantest"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/internal/serverworld"
)

// history is a digest of a server's state at each snapshot's tick.
type history map[int64]uint64

// trackHistory fills in a history as the server runs.
func trackHistory(srv *replication.Server) history {
	h, world := history{}, plan.Unwrap(srv)
	world.Subscribers = append(world.Subscribers, &serverworld.Subscriber{
		OnSnapshot: func() { h[srv.Tick()] = plantest.Digest(srv) },
		OnMessage:  func(*plan.Message, uint32, uint32, reflect.Value) {}, OnLevel: func(string) {}, OnClose: func() {},
	})
	return h
}

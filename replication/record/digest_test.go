package record_test

import (
	"fmt"
	"hash/maphash"
	"reflect"
	"slices"
	"strings"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/internal/serverworld"
)

// state describes a side's replicated entities by the wire codec, so independently of package record.
// For a client it is the newest that it has been sent. Of what clients simulate, it has only the names.
func state(side ecs.Side) string {
	inst := plan.InstanceOf(side)
	env := schema.Env{ToWire: func(local uint64) uint32 {
		if e, ok := plan.Entry(inst.World, donburi.Entity(local)); ok {
			return uint32(ecs.ID(e))
		}
		return 0
	}}
	var lines []string
	for e := range ecs.All(inst.World, plan.MetaType) {
		m := plan.MetaOf(e)
		line := fmt.Appendf(nil, "%d %q of %d:", m.ID, m.Kind.Name, m.Owner)
		for _, spec := range m.Kind.Specs {
			if !plan.Observer.Receives(spec.Audience) || !e.HasComponent(spec.Type) {
				continue
			}
			line = append(line, " "+spec.Name...)
			if spec.Authority != plan.ClientSimulated {
				value, row := spec.NewValue(), spec.ToObservers.NewRow()
				spec.Copy(value, spec.ValueIn(e))
				inst.Driver.Confirmed(m, spec, value)
				spec.ToObservers.Capture(&env, value, row)
				line = fmt.Appendf(line, "%x%q", row.Lanes, row.Blobs)
			}
		}
		lines = append(lines, string(line))
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

// history is a digest of a server's state at each snapshot's tick.
type history map[int64]uint64

var seed = maphash.MakeSeed()

func digest(side ecs.Side) uint64 { return maphash.String(seed, state(side)) }

// trackHistory fills in a history as the server runs.
func trackHistory(srv *replication.Server) history {
	h, world := history{}, plan.Unwrap(srv)
	world.Subscribers = append(world.Subscribers, &serverworld.Subscriber{
		OnSnapshot: func() { h[srv.Tick()] = digest(srv) },
		OnMessage:  func(*plan.Message, uint32, reflect.Value) {}, OnLevel: func(string) {}, OnClose: func() {},
	})
	return h
}

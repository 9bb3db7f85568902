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

// state describes a side's replicated entities in the wire codec's terms, which owe nothing to package record.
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
		for _, p := range m.Kind.Specs {
			if !plan.Observer.Receives(p.Audience) || !e.HasComponent(p.Type) {
				continue
			}
			if line = append(line, " "+p.Name...); p.Authority != plan.Simulated {
				value, row := p.NewValue(), p.ToObservers.NewRow()
				p.Copy(value, p.ValueIn(e))
				inst.Driver.Confirmed(m, p, value)
				p.ToObservers.Capture(&env, value, row)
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

func follow(srv *replication.Server) history {
	h, world := history{}, plan.Unwrap(srv)
	world.Subscribers = append(world.Subscribers, &serverworld.Subscriber{
		OnSnapshot: func() { h[srv.Tick()] = digest(srv) },
		OnMessage:  func(*plan.Message, uint32, reflect.Value) {}, OnLevel: func(string) {}, OnClose: func() {},
	})
	return h
}

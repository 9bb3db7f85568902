package inspect

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/internal/bitstats"
	"github.com/oyako-net/oyako/replication/internal/control"
	"github.com/oyako-net/oyako/replication/internal/link"
	"github.com/oyako-net/oyako/replication/internal/message"
	"github.com/oyako-net/oyako/replication/internal/session"
	"github.com/oyako-net/oyako/replication/internal/snapshot"
)

// bandwidth counts what the bits of all of one side's sessions were spent on. It runs the formats'
// own readers over each datagram as it passes, so the code that writes datagrams needs no hooks.
type bandwidth struct {
	plan *plan.Plan

	mu             sync.Mutex // a server's workers send at the same time
	sent, received *bitstats.Meter
	spent          time.Duration // on measuring, in the stage under way
}

// tap returns the function that charges one link's datagrams, in one direction, to a meter.
func (b *bandwidth) tap(meter *bitstats.Meter, measureState func(*bitstats.Meter)) func(datagram []byte) {
	m := &link.Measurer{Meter: meter, State: measureState, Message: b.messageItem}
	return func(datagram []byte) {
		b.mu.Lock()
		defer b.mu.Unlock()
		began := time.Now()
		m.Measure(datagram)
		b.spent += time.Since(began)
	}
}

// messageItem returns the item to charge a message to. head is the message's start, or empty if its first fragment was not seen.
func (b *bandwidth) messageItem(m *bitstats.Meter, channel int, head []byte) bitstats.Item {
	if _, ok := control.ReadNote(channel, head); ok {
		return bitstats.InspectorNotes
	}
	switch msg := message.PeekType(b.plan, head); {
	case channel == control.Channel:
		return bitstats.Control
	case channel == session.ClipChannel(b.plan):
		return m.Item(bitstats.Label{Name: "clips"})
	case channel == snapshot.Channel && len(head) > 0:
		return snapshot.ItemOf(head[0])
	case channel != snapshot.Channel && msg != nil:
		return m.Item(bitstats.Label{Group: "messages", Name: msg.Name})
	}
	return m.Item(bitstats.Label{Name: "stray fragments of long messages"})
}

func costsOf(m *bitstats.Meter) (costs []Cost) {
	for item, label := range m.Labels {
		if bits := m.Totals[item]; bits > 0 {
			costs = append(costs, Cost{label.Group, label.Name, bits})
		}
	}
	slices.SortStableFunc(costs, func(a, b Cost) int { return cmp.Compare(b.Bits, a.Bits) })
	return costs
}

// costGroup is the costs that share a [Cost.Group], and their sum.
type costGroup struct {
	Name  string
	Bits  int64
	Costs []Cost
}

// groupCosts sums costs by group, the largest first.
func groupCosts(costs []Cost) (groups []costGroup) {
	for _, c := range costs {
		name := cmp.Or(c.Group, "protocol")
		i := slices.IndexFunc(groups, func(g costGroup) bool { return g.Name == name })
		if i < 0 {
			i = len(groups)
			groups = append(groups, costGroup{Name: name})
		}
		groups[i].Bits += c.Bits
		groups[i].Costs = append(groups[i].Costs, c)
	}
	slices.SortStableFunc(groups, func(a, b costGroup) int { return cmp.Compare(b.Bits, a.Bits) })
	return groups
}

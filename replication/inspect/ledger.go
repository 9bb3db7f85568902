package inspect

import (
	"cmp"
	"encoding/binary"
	"slices"
	"sync"
	"time"

	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/internal/bitstats"
	"github.com/oyako-net/oyako/replication/internal/control"
	"github.com/oyako-net/oyako/replication/internal/link"
	"github.com/oyako-net/oyako/replication/internal/snapshot"
)

// ledger is the bits of all of one side's sessions. It reads back each
// datagram as it passes, so the coders know nothing of it.
type ledger struct {
	plan *plan.Plan

	mu             sync.Mutex // a server's workers send at the same time
	sent, received *bitstats.Meter
	spent          time.Duration // on reading back, since takeTime
}

func newLedger(p *plan.Plan) *ledger {
	return &ledger{plan: p, sent: bitstats.New(), received: bitstats.New()}
}

func (l *ledger) audit(a *link.Measurer, datagram []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	began := time.Now()
	a.Measure(datagram)
	l.spent += time.Since(began)
}

func (l *ledger) takeTime() (spent time.Duration) {
	spent, l.spent = l.spent, 0
	return spent
}

// message returns the item of the message that starts with head. That is empty if its first fragment has not been seen.
func (l *ledger) message(b *bitstats.Meter, channel int, head []byte) bitstats.Item {
	if _, ok := control.ReadNote(channel, head); ok {
		return bitstats.InspectorNotes
	}
	index, n := binary.Uvarint(head)
	switch {
	case channel == control.Channel:
		return bitstats.Control
	case channel == snapshot.Channel && len(head) > 0:
		return snapshot.ItemOf(head[0])
	case channel != snapshot.Channel && n > 0 && index < uint64(len(l.plan.Messages)):
		return b.Item(bitstats.Label{Group: "messages", Name: l.plan.Messages[index].Name})
	}
	return b.Item(bitstats.Label{Name: "stray fragments of long messages"})
}

func (l *ledger) costs() (sent, received []Cost) { return costsOf(l.sent), costsOf(l.received) }

func costsOf(b *bitstats.Meter) (costs []Cost) {
	for label, bits := range b.Totals() {
		costs = append(costs, Cost{label.Group, label.Name, bits})
	}
	slices.SortStableFunc(costs, func(a, b Cost) int { return cmp.Compare(b.Bits, a.Bits) })
	return costs
}

type group struct {
	Name  string
	Bits  int64
	Costs []Cost
}

// grouped sums costs by group, the dearest first.
func grouped(costs []Cost) (groups []group) {
	for _, c := range costs {
		name := cmp.Or(c.Group, "protocol")
		i := slices.IndexFunc(groups, func(g group) bool { return g.Name == name })
		if i < 0 {
			i, groups = len(groups), append(groups, group{Name: name})
		}
		groups[i].Bits, groups[i].Costs = groups[i].Bits+c.Bits, append(groups[i].Costs, c)
	}
	slices.SortStableFunc(groups, func(a, b group) int { return cmp.Compare(b.Bits, a.Bits) })
	return groups
}

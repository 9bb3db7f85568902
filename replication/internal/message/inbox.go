package message

import (
	"errors"
	"slices"

	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/internal/control"
	"github.com/oyako-net/oyako/replication/internal/link"
)

const maxPendingCost = 4 * link.MaxQueued

var errTooManyPending = errors.New("too many messages wait for entities that have not come")

// Inbox holds the messages that a client has received, until the entities that they await are there.
type Inbox struct {
	pending []Envelope
	cost    int // of pending
	counts  reliableCounts
	gone    []control.EntityGone
	blocked []bool // by the game's channel: an earlier message is not ready
}

// NewInbox returns an empty inbox.
func NewInbox(p *plan.Plan) *Inbox {
	return &Inbox{counts: reliableCounts{}, blocked: make([]bool, len(p.Channels))}
}

// cost estimates the memory that an envelope takes, in bytes.
func (e *Envelope) cost() int { return len(e.Body) + 4*len(e.Awaited) + 96 }

// Add queues a message. It fails once too many are pending.
func (in *Inbox) Add(e Envelope) error {
	in.cost += e.cost()
	if in.cost > maxPendingCost {
		return errTooManyPending
	}
	if e.Target != 0 && e.Message.Delivery.Reliable() {
		in.counts.add(e.Target)
	}
	in.pending = append(in.pending, e)
	return nil
}

// AddGone queues the server's report that an entity has despawned.
func (in *Inbox) AddGone(g control.EntityGone) {
	in.gone = append(in.gone, g)
	if len(in.gone) > 1024 { // dropping some is safe: they only save time, and the removal follows anyway
		in.gone = slices.Delete(in.gone, 0, 512)
	}
}

// EachGone reports, once each, the despawned entities whose reliable messages have all arrived.
func (in *Inbox) EachGone(report func(id uint32, tick int64)) {
	in.gone = slices.DeleteFunc(in.gone, func(g control.EntityGone) bool {
		due := in.counts.get(g.ID) >= g.Messages
		if due {
			report(g.ID, g.Tick)
		}
		return due
	})
}

// Deliver delivers the messages that are ready. On an ordered or sequenced channel, one that is not blocks those after it.
// If deliver panics, that message counts as delivered, and the later ones stay.
func (in *Inbox) Deliver(ready func(*Envelope) bool, deliver func(*Envelope)) {
	clear(in.blocked)
	kept, next := 0, 0
	defer func() { in.pending = slices.Delete(in.pending, kept, next) }()
	for next < len(in.pending) {
		e := &in.pending[next]
		next++
		if m := e.Message; in.blocked[m.Channel] || !ready(e) {
			in.blocked[m.Channel] = m.Delivery == plan.Ordered || m.Delivery == plan.Sequenced
			in.pending[kept] = *e
			kept++
			continue
		}
		in.cost -= e.cost()
		deliver(e)
	}
}

// Awaits reports whether a message to an entity is pending.
func (in *Inbox) Awaits(id uint32) bool {
	return slices.ContainsFunc(in.pending, func(e Envelope) bool { return e.Target == id })
}

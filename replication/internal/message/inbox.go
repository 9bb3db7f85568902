package message

import (
	"errors"
	"slices"

	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/internal/control"
	"github.com/oyako-net/oyako/replication/internal/link"
)

const maxHeld = 4 * link.MaxQueued

var errHeld = errors.New("too many messages wait for entities that have not come")

// Inbox is a client's letters that have arrived and are not yet delivered.
type Inbox struct {
	held      []Envelope
	cost      int
	counts    tally
	farewells []control.EntityGone
	blocked   []bool // by the plan's channel
}

// NewInbox returns an empty inbox.
func NewInbox(p *plan.Plan) *Inbox {
	return &Inbox{counts: tally{}, blocked: make([]bool, len(p.Channels))}
}

func (l *Envelope) cost() int { return len(l.Body) + 4*len(l.Awaited) + 96 }

// Add files a letter.
func (in *Inbox) Add(l Envelope) error {
	if in.cost += l.cost(); in.cost > maxHeld {
		return errHeld
	}
	if l.Target != 0 && l.Message.Delivery.Reliable() {
		in.counts.add(l.Target)
	}
	in.held = append(in.held, l)
	return nil
}

// AddGone files word that an entity has gone.
func (in *Inbox) AddGone(f control.EntityGone) {
	// It only saves time: the removal follows anyway.
	if in.farewells = append(in.farewells, f); len(in.farewells) > 1024 {
		in.farewells = slices.Delete(in.farewells, 0, 512)
	}
}

// EachGone hands over the entities that have gone and are owed no more letters.
func (in *Inbox) EachGone(gone func(id uint32, tick int64)) {
	in.farewells = slices.DeleteFunc(in.farewells, func(f control.EntityGone) bool {
		due := in.counts.of(f.ID) >= f.Messages
		if due {
			gone(f.ID, f.Tick)
		}
		return due
	})
}

// Deliver hands over the letters that are ready, and keeps the order of channels that have one.
func (in *Inbox) Deliver(ready func(*Envelope) bool, deliver func(*Envelope)) {
	clear(in.blocked)
	kept := 0
	for i := range in.held {
		l := &in.held[i]
		if m := l.Message; in.blocked[m.Channel] || !ready(l) {
			in.blocked[m.Channel] = m.Delivery == plan.Ordered || m.Delivery == plan.Sequenced
			in.held[kept] = *l
			kept++
			continue
		}
		in.cost -= l.cost()
		deliver(l)
	}
	clear(in.held[kept:])
	in.held = in.held[:kept]
}

// Awaits reports whether a letter to an entity is held.
func (in *Inbox) Awaits(id uint32) bool {
	return slices.ContainsFunc(in.held, func(l Envelope) bool { return l.Target == id })
}

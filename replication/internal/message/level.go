package message

import (
	"slices"

	"github.com/oyako-net/oyako/replication/internal/control"
)

// This file keeps each of the server's messages in its level. Channels overtake each other, so
// a level is announced only once the earlier messages have arrived, and later ones wait for that.

// maxAwaitedBacklog is the most bytes of one channel that a level waits for. No state is sent meanwhile.
const maxAwaitedBacklog = 8 << 10

// pendingLevel is a level that the client has yet to be told of.
type pendingLevel struct {
	control.Level
	earlier []waitingMessage // of the level before it, and not yet given to the link
}

// AddLevel queues a change of level, while the sender is still as snapshot now has left it. The first
// waiting message that names an entity which arrives later goes to the new level, with all that follow it.
func (o *Outbox) AddLevel(level control.Level, now int64, arrivesLater func(id uint32) bool) {
	end := slices.IndexFunc(o.waiting, func(w waitingMessage) bool { return slices.ContainsFunc(w.Awaited, arrivesLater) })
	if end < 0 {
		end = len(o.waiting)
	}
	pending := &pendingLevel{Level: level}
	for _, w := range o.waiting[:end] {
		if w.address(now, func(id uint32) bool { return o.sender.Status(id).Visible }) {
			pending.earlier = append(pending.earlier, w)
		} else {
			o.cost -= w.cost
		}
	}
	o.waiting = slices.Delete(o.waiting, 0, end)
	o.levels = append(o.levels, pending)
}

// HasLevel reports whether a change of level is queued.
func (o *Outbox) HasLevel() bool { return len(o.levels) > 0 }

// NextLevel sends the messages that come before the first queued level. Once
// they have arrived it returns that level, for the caller to announce; until then, nil.
func (o *Outbox) NextLevel() *control.Level {
	if !o.HasLevel() {
		return nil
	}
	next := o.levels[0]
	for _, w := range next.earlier {
		_, _ = o.link.Send(w.Channel(), w.Bytes()) // Add has checked that there is space
		o.cost -= w.cost
		if w.Target != 0 && w.Message.Delivery.Reliable() {
			o.counts.add(w.Target)
		}
	}
	next.earlier = nil
	if o.awaitsSmallBacklog() {
		return nil
	}
	o.levels = slices.Delete(o.levels, 0, 1)
	return &next.Level
}

// awaitsSmallBacklog reports whether some channel has messages on their way, and no more than a level waits for.
func (o *Outbox) awaitsSmallBacklog() bool {
	for c := range o.plan.Channels {
		if backlog := o.link.Backlog(FirstChannel + c); backlog > 0 && backlog <= maxAwaitedBacklog {
			return true
		}
	}
	return false
}

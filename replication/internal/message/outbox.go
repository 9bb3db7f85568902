package message

import (
	"slices"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/internal/control"
	"github.com/oyako-net/oyako/replication/internal/link"
	"github.com/oyako-net/oyako/replication/internal/snapshot"
)

// Outbox queues the server's messages to one client. One that names entities waits for the next
// snapshot, which says whether the client sees them; all that follow wait behind it.
type Outbox struct {
	plan        *plan.Plan
	link        *link.Link
	sender      *snapshot.Sender
	waiting     []waitingMessage
	levels      []*pendingLevel // those that the client has yet to be told of; they come before waiting
	cost        int             // of waiting and of the levels' messages
	counts      reliableCounts
	removals    []*delayedRemoval
	removalByID map[uint32]*delayedRemoval // the same, by id
}

// waitingMessage is a message that waits for the next snapshot.
type waitingMessage struct {
	Envelope
	cost             int  // bounds the envelope's bytes and the link's cost of their fragments
	targetWasVisible bool // the client saw the target when the message was added
}

// delayedRemoval holds back an entity's removal until the reliable messages to it have arrived.
type delayedRemoval struct {
	id       uint32
	marks    map[int]int64 // of the last reliable message to it, by channel
	goneSent bool          // a control.EntityGone has told the client, so that it need not wait for the removal
}

// reliableCounts counts the reliable messages to the latest entity at each index.
type reliableCounts map[uint32]struct{ id, count uint32 }

func (c reliableCounts) get(id uint32) uint32 {
	if entry := c[plan.Index(id)]; entry.id == id {
		return entry.count
	}
	return 0
}

func (c reliableCounts) add(id uint32) {
	c[plan.Index(id)] = struct{ id, count uint32 }{id, c.get(id) + 1}
}

// NewOutbox returns an empty outbox.
func NewOutbox(p *plan.Plan, l *link.Link, s *snapshot.Sender) *Outbox {
	return &Outbox{plan: p, link: l, sender: s, counts: reliableCounts{}, removalByID: map[uint32]*delayedRemoval{}}
}

// Add queues a message. Encoded is its bytes, which outboxes share, if it names no entity, and otherwise nil.
func (o *Outbox) Add(e Envelope, encoded []byte) error {
	if encoded != nil && len(o.waiting) == 0 && len(o.levels) == 0 {
		if _, err := o.link.Send(e.Channel(), encoded); err != nil {
			return ecs.ErrQueueFull
		}
		return nil
	}
	cost := (len(e.Body)+5*len(e.Awaited))*5/4 + 128
	if o.cost+o.backlog()+cost > link.MaxQueued {
		return ecs.ErrQueueFull
	}
	o.cost += cost
	o.waiting = append(o.waiting, waitingMessage{e, cost, e.Target != 0 && o.sender.Status(e.Target).Visible})
	return nil
}

// backlog returns the cost of the game's messages that the link has yet to deliver.
func (o *Outbox) backlog() (cost int) {
	for c := range o.plan.Channels {
		cost += o.link.Backlog(FirstChannel + c)
	}
	return cost
}

// Waiting counts the reliable messages that the link has not been given yet.
func (o *Outbox) Waiting() int {
	n := countReliable(o.waiting)
	for _, level := range o.levels {
		n += countReliable(level.earlier)
	}
	return n
}

func countReliable(messages []waitingMessage) (n int) {
	for i := range messages {
		if messages[i].Message.Delivery.Reliable() {
			n++
		}
	}
	return n
}

// address settles which entities a message awaits, as of a snapshot. It reports false if the client does not see its target.
func (w *waitingMessage) address(snapshot int64, visible func(id uint32) bool) bool {
	if w.Target != 0 && !w.targetWasVisible && !visible(w.Target) {
		return false
	}
	w.Snapshot = snapshot
	w.Awaited = slices.DeleteFunc(slices.Clone(w.Awaited), func(id uint32) bool { return id != w.Target && !visible(id) })
	return true
}

// Release gives the waiting messages to the link, except those to entities that the client does not see.
// Call it once the sender has advanced to snapshot now.
func (o *Outbox) Release(now int64, alive func(id uint32) bool) {
	visible := func(id uint32) bool { return alive(id) && o.sender.Status(id).Visible }
	for _, w := range o.waiting {
		if !w.address(now, visible) {
			continue
		}
		for _, id := range w.Awaited {
			o.sender.EnsureMentioned(plan.Index(id))
		}
		mark, _ := o.link.Send(w.Channel(), w.Bytes()) // Add has checked that there is space
		if w.Target != 0 && w.Message.Delivery.Reliable() {
			o.delayRemoval(w.Target).marks[w.Channel()] = mark
			o.counts.add(w.Target)
		}
	}
	clear(o.waiting)
	o.waiting, o.cost = o.waiting[:0], 0
	o.removals = slices.DeleteFunc(o.removals, func(r *delayedRemoval) bool { return !o.updateRemoval(r, o.plan.TickOfSnapshot(now), alive) })
}

func (o *Outbox) delayRemoval(id uint32) *delayedRemoval {
	r := o.removalByID[id]
	if r == nil {
		r = &delayedRemoval{id: id, marks: map[int]int64{}}
		o.removalByID[id] = r
		o.removals = append(o.removals, r)
	}
	return r
}

// updateRemoval tells the sender, and reports, whether an entity's removal must still wait.
func (o *Outbox) updateRemoval(r *delayedRemoval, tick int64, alive func(id uint32) bool) (pending bool) {
	for channel, mark := range r.marks {
		pending = pending || !o.link.Delivered(channel, mark)
	}
	o.sender.DelayRemoval(plan.Index(r.id), pending)
	if pending && !r.goneSent && !alive(r.id) {
		control.Send(o.link, &control.EntityGone{ID: r.id, Messages: o.counts.get(r.id), Tick: tick})
		r.goneSent = true
	}
	if !pending {
		delete(o.removalByID, r.id)
	}
	return pending
}

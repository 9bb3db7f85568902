package message

import (
	"slices"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/internal/control"
	"github.com/oyako-net/oyako/replication/internal/link"
	"github.com/oyako-net/oyako/replication/internal/snapshot"
)

// Outbox is the server's letters to one client. One that names entities waits for the
// next snapshot, which says whether the client sees them; all that follow wait behind it.
type Outbox struct {
	plan    *plan.Plan
	link    *link.Link
	sender  *snapshot.Sender
	waiting []waiting
	cost    int // of waiting, no less than the link will reckon
	counts  tally
	kept    []*keep
	keeps   map[uint32]*keep // the same, by id
}

type waiting struct {
	Envelope
	saw bool // the client saw the target when the letter was posted
}

// keep holds back an entity's removal until the reliable letters to it have arrived.
type keep struct {
	id     uint32
	marks  map[int]int64 // by channel
	warned bool          // a Farewell has told the client, so that it need not wait for the removal
}

// tally counts the reliable letters to the latest entity at each index.
type tally map[uint32]struct{ id, count uint32 }

func (t tally) of(id uint32) uint32 {
	if entry := t[plan.Index(id)]; entry.id == id {
		return entry.count
	}
	return 0
}

func (t tally) add(id uint32) { t[plan.Index(id)] = struct{ id, count uint32 }{id, t.of(id) + 1} }

// NewOutbox returns an empty outbox.
func NewOutbox(p *plan.Plan, l *link.Link, s *snapshot.Sender) *Outbox {
	return &Outbox{plan: p, link: l, sender: s, counts: tally{}, keeps: map[uint32]*keep{}}
}

// Add queues a letter. Plain is its bytes, which outboxes share, if it names no entity.
func (o *Outbox) Add(l Envelope, plain []byte) error {
	if plain != nil && len(o.waiting) == 0 {
		if _, err := o.link.Send(l.Channel(), plain); err != nil {
			return ecs.ErrQueueFull
		}
		return nil
	}
	cost, queued := (len(l.Body)+5*len(l.Awaited))*5/4+128, o.cost
	for c := range o.plan.Channels {
		queued += o.link.Backlog(FirstChannel + c)
	}
	if queued+cost > link.MaxQueued {
		return ecs.ErrQueueFull
	}
	o.cost += cost
	o.waiting = append(o.waiting, waiting{l, l.Target != 0 && o.sender.Status(l.Target).Visible})
	return nil
}

// Waiting counts the reliable letters that the link has not been given yet.
func (o *Outbox) Waiting() (n int) {
	for i := range o.waiting {
		if o.waiting[i].Message.Delivery.Reliable() {
			n++
		}
	}
	return n
}

// Release sends what has waited. Call it once the sender has advanced to snapshot now.
func (o *Outbox) Release(now int64, alive func(id uint32) bool) {
	sees := func(id uint32) bool { return alive(id) && o.sender.Status(id).Visible }
	for _, w := range o.waiting {
		if w.Target != 0 && !w.saw && !sees(w.Target) {
			continue
		}
		w.Snapshot = now
		w.Awaited = slices.DeleteFunc(slices.Clone(w.Awaited), func(id uint32) bool { return id != w.Target && !sees(id) })
		for _, id := range w.Awaited {
			o.sender.EnsureMentioned(plan.Index(id))
		}
		mark, _ := o.link.Send(w.Channel(), w.Bytes()) // Post has seen to the room
		if w.Target != 0 && w.Message.Delivery.Reliable() {
			o.hold(w.Target).marks[w.Channel()] = mark
			o.counts.add(w.Target)
		}
	}
	clear(o.waiting)
	o.waiting, o.cost = o.waiting[:0], 0
	o.kept = slices.DeleteFunc(o.kept, func(k *keep) bool { return !o.still(k, o.plan.TickOf(now), alive) })
}

func (o *Outbox) hold(id uint32) *keep {
	k := o.keeps[id]
	if k == nil {
		k = &keep{id: id, marks: map[int]int64{}}
		o.kept, o.keeps[id] = append(o.kept, k), k
	}
	return k
}

// still reports whether an entity must be kept any longer.
func (o *Outbox) still(k *keep, tick int64, alive func(id uint32) bool) (pending bool) {
	for channel, mark := range k.marks {
		pending = pending || !o.link.Delivered(channel, mark)
	}
	o.sender.DelayRemoval(plan.Index(k.id), pending)
	if pending && !k.warned && !alive(k.id) {
		control.Send(o.link, &control.EntityGone{ID: k.id, Messages: o.counts.of(k.id), Tick: tick})
		k.warned = true
	}
	if !pending {
		delete(o.keeps, k.id)
	}
	return pending
}

package clientworld

import (
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/internal/systems/interp"
	"github.com/oyako-net/oyako/replication/internal/history"
	"github.com/oyako-net/oyako/replication/internal/snapshot"
)

// columns updates and interpolates ordinary entities in bulk, a field at a time, straight from the receiver's history.
// A replica that is in the columns has no display state of its own, and its row is brought up to date only when it is read.
// It leaves them for as long as it needs more than that; see timelines.go. Their methods call such a replica a member.
//
// This file takes in their records. Their values are written by classes.go, and blended by intervals.go.
type columns struct {
	world  *World
	blocks []*columnBlock // as in the history
	active []*columnBlock // those with rows after the render tick, or whose entities' values are not the newest
	frame  interp.Frame   // the last that was shown

	minRenderTick float64 // keeps the entities from going back to older rows when the render tick steps back

	classes    map[classKey]*class
	collected  []*class     // those with entities to be written
	candidates []*replica   // they have left the columns or have never been in them, and may join
	tagChanges []*tagChange // those that their replicas no longer have are dropped at the next frame

	anyOutdated, anyDisplayed bool // in any block
	blended                   int  // how many entities the last frame has blended

	// Scratch space.
	recalled *interp.EntityInterp
	values   [maxBatch]*schema.Value
}

// columnBlock is the replicas in one block of the history. Every mask has a bit for each slot.
type columnBlock struct {
	number   int
	isActive bool

	members   uint64 // the replica is in the columns
	placed    uint64 // of members: it is in the world, and so in one of classes
	smoothed  uint64 // of members: it has components that are interpolated
	outdated  uint64 // of placed: a record has come that the world lacks
	displayed uint64 // of placed: the world holds values for display, which may not be the newest
	shown     uint64 // of placed: a frame has shown it

	classes      []classSlots
	orderChecked bool // their inOrder is up to date
	intervals    []interval
	holds        []hold // by snapshot, as a ring

	rows     [history.BlockSize]int32 // where donburi had each entity in its archetype, when that was last checked
	entities [history.BlockSize]donburi.Entity
	replicas [history.BlockSize]*replica // the last to have had each slot, in the columns or not
}

// hold says that the entities with a record in a snapshot are shown with their former rows until a tick.
type hold struct {
	snapshot int64
	until    float64
}

func (c *columns) history() *history.History { return c.world.Receiver.History }

func (c *columns) tickOf(snapshot int64) float64 {
	return float64(c.world.inst.TickOfSnapshot(snapshot))
}

func (c *columns) block(number int) *columnBlock {
	for len(c.blocks) <= number {
		c.blocks = append(c.blocks, &columnBlock{number: len(c.blocks)})
	}
	return c.blocks[number]
}

// blockOf returns the block of a replica that has a slot, and its position there.
func (c *columns) blockOf(r *replica) (b *columnBlock, i int) {
	return c.blocks[r.slot/history.BlockSize], r.slot % history.BlockSize
}

func (c *columns) activate(b *columnBlock) {
	if !b.isActive {
		b.isActive = true
		c.active = append(c.active, b)
	}
}

// setSlot notes which replica's rows a slot holds from now on. It may be nil.
func (c *columns) setSlot(slot int, r *replica) {
	occupant := &c.block(slot / history.BlockSize).replicas[slot%history.BlockSize]
	if *occupant != nil {
		(*occupant).slot = noSlot
	}
	if r != nil {
		c.releaseSlot(r)
		r.slot = slot
	}
	*occupant = r
}

func (c *columns) releaseSlot(r *replica) {
	if r.slot != noSlot {
		b, i := c.blockOf(r)
		b.replicas[i], r.slot = nil, noSlot
	}
}

// beforeCommit takes out the entities whose next records need more than the columns do, while the history still has their rows.
func (c *columns) beforeCommit(batch *snapshot.Batch) {
	for i := range batch.Records {
		rec := &batch.Records[i]
		r := c.block(rec.Slot / history.BlockSize).replicas[rec.Slot%history.BlockSize]
		if r == nil || !r.inColumns || rec.Shape == nil {
			continue
		}
		held := c.world.Receiver.Header(rec.Slot)
		headerFits := rec.EntityHeader == held || r.EntityHeader == held && r.canChangeTags(rec.EntityHeader)
		isOrdinary := headerFits && slices.Equal(rec.Row.Blobs, r.row.Blobs)
		if !isOrdinary || c.isTooLate(r, batch.Snapshot) || c.frame.BudgetLimited && r.Shape.Smoothed {
			c.leave(r)
		}
	}
	for i := 0; i < len(batch.Runs) && c.frame.BudgetLimited; i++ { // each may need a delay of its own
		b := c.block(batch.Runs[i].Block)
		for slot := range history.SetBits(batch.Runs[i].Members & b.smoothed) {
			c.leave(b.replicas[slot])
		}
	}
}

// isTooLate reports whether a member's row for a snapshot would change what has been shown, or what the history has forgotten.
func (c *columns) isTooLate(r *replica, snapshot int64) bool {
	h := c.history()
	if snapshot <= h.Oldest() || snapshot < h.First(r.slot) || r.tagChange != nil && snapshot < r.tagChange.snapshot {
		return true
	}
	return r.Shape.Smoothed && snapshot < h.Last(r.slot) && c.tickOf(snapshot) <= c.frame.RenderTick
}

// noteRows notes that some slots have a row for a snapshot, in the columns or not. They are known to have kept their former rows until unchangedAt.
func (c *columns) noteRows(b *columnBlock, snapshot, unchangedAt int64) {
	if b.holds == nil {
		b.holds = make([]hold, history.Depth(c.world.inst.SendRate))
	}
	// If an entity has run out of rows, it was shown waiting on its last, and moves on from there.
	until := max(c.tickOf(unchangedAt), c.frame.RenderTick)
	if h := &b.holds[int(snapshot)&(len(b.holds)-1)]; h.snapshot != snapshot || until < h.until {
		*h = hold{snapshot, until}
	}
	c.activate(b)
}

// heldUntil returns the tick from which the entities with a record in a snapshot are blended towards it, at the earliest.
func (c *columns) heldUntil(b *columnBlock, snapshot int64) float64 {
	return min(b.holds[int(snapshot)&(len(b.holds)-1)].until, c.tickOf(snapshot))
}

// update takes in the newest rows of some members, which are from a snapshot.
func (c *columns) update(b *columnBlock, members uint64, snapshot int64) {
	members &= b.placed
	b.outdated |= members
	c.anyOutdated = true
	for i := 0; i < len(b.classes) && c.world.Events.watchesAny; i++ {
		if cs := b.classes[i]; cs.watchedLanes != nil {
			c.findChanges(b, cs.class, members&cs.slots, snapshot)
		}
	}
}

// findChanges tells the game's OnChange callbacks what a snapshot has changed.
func (c *columns) findChanges(b *columnBlock, class *class, members uint64, snapshot int64) {
	h, lanes := c.history(), len(class.shape.Row.Lanes)
	for i := range history.SetBits(members) {
		before, after := h.RowAt(b.number*history.BlockSize+i, max(snapshot-1, h.Oldest())), h.NewestRows(b.number)[i]
		if r := b.replicas[i]; before.DiffersIn(after, class.watchedLanes) {
			c.world.Events.findChanges(r, r.Shape, delta.Row{Lanes: before.Lanes(lanes), Blobs: r.row.Blobs}, delta.Row{Lanes: after.Lanes(lanes), Blobs: r.row.Blobs})
		}
	}
}

// markOutdated has a member's newest lanes written again by the next applyOutdated.
func (c *columns) markOutdated(r *replica) {
	b, i := c.blockOf(r)
	b.outdated |= b.placed & (1 << i)
	c.anyOutdated = true
	c.activate(b)
}

// newestLanes returns the lanes of a replica's newest row, until the next record.
func (r *replica) newestLanes() []uint32 {
	if !r.inColumns {
		return r.row.Lanes
	}
	return r.world.Receiver.History.NewestRows(r.slot / history.BlockSize)[r.slot%history.BlockSize].Lanes(len(r.row.Lanes))
}

// syncRow brings row and tick up to date. They always are, unless the replica is in the columns.
func (r *replica) syncRow() {
	if r.inColumns {
		copy(r.row.Lanes, r.newestLanes())
		r.tick = max(r.tick, r.world.inst.TickOfSnapshot(r.world.Receiver.History.Last(r.slot)))
	}
}

// fitsColumns reports whether the columns can do all that a shape's components need.
func fitsColumns(shape *snapshot.Shape) bool {
	return !slices.ContainsFunc(shape.Members, func(m plan.Member) bool {
		blendsPlainly := !m.ShowsNewest && m.Constrain == nil && len(m.Stepped)+len(m.Blends)+len(m.Motions)+len(m.Chases)+len(m.Teleports) == 0
		mayBeTakenOver := m.Authority == plan.ClientAuthoritative // which needs the speed at which it has been shown
		return m.Usage != plan.Received || m.Resource || m.Simulate != nil || m.OnApply != nil || len(m.Attachments) > 0 ||
			!m.Latest && (!blendsPlainly || mayBeTakenOver)
	})
}

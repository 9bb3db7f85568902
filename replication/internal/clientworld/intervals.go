package clientworld

import (
	"math/bits"
	"slices"

	"github.com/oyako-net/oyako/internal/systems/interp"
	"github.com/oyako-net/oyako/replication/internal/history"
)

// This file finds, for each frame, the two rows around the render tick of the entities in the columns.

// interval is some entities of a block that are on their way from one row to the next. Once the render
// tick has entered it, it stays as it is, so a row that arrives late causes no jump.
type interval struct {
	members  uint64
	from, to int64   // snapshots
	start    float64 // the tick at which they leave the first row
}

// snapshotAt returns the last snapshot that is not after a tick, or the nearest that the history has.
func (c *columns) snapshotAt(tick float64) int64 {
	h := c.history()
	return min(max(c.world.inst.LastSnapshotAt(int64(tick)), h.Oldest()), h.Newest())
}

// show writes the display values of the entities that have rows after the render tick.
func (c *columns) show(f interp.Frame) {
	c.applyOutdated()
	f.RenderTick = max(f.RenderTick, c.minRenderTick)
	h, passed := c.history(), c.snapshotAt(f.RenderTick)
	c.minRenderTick = min(f.RenderTick, c.tickOf(h.Newest()))
	unfinished := func(b *columnBlock) uint64 { return h.ChangedIn(b.number, passed, h.Newest()) }
	c.locate(func(b *columnBlock) uint64 { return unfinished(b)&b.smoothed&b.placed | b.displayed })
	c.blended = 0
	c.active = slices.DeleteFunc(c.active, func(b *columnBlock) bool {
		changing := unfinished(b)
		c.showBlock(b, changing&b.smoothed&b.placed, passed, f.RenderTick)
		b.isActive = changing != 0
		return !b.isActive
	})
	c.flush(c.blend)
	c.frame = f
}

// showBlock shows the members that have rows after the snapshot that the render tick has passed, and those that have just come to rest.
func (c *columns) showBlock(b *columnBlock, changing uint64, passed int64, renderTick float64) {
	h := c.history()
	c.collectBlend(b, b.displayed&^changing, h.Newest(), h.Newest(), 0)
	b.displayed, b.shown = changing, b.placed
	c.anyDisplayed = c.anyDisplayed || changing != 0
	c.blended += bits.OnesCount64(changing)

	waiting := changing
	b.intervals = slices.DeleteFunc(b.intervals, func(iv interval) bool { return iv.to <= passed || iv.members&changing == 0 })
	for _, iv := range b.intervals {
		waiting &^= iv.members
	}
	waiting &^= c.beginIntervals(b, waiting, passed, renderTick)
	c.collectBlend(b, waiting, passed, passed, 0)
	for _, iv := range b.intervals {
		fraction := max(renderTick-iv.start, 0) / (c.tickOf(iv.to) - iv.start)
		c.collectBlend(b, iv.members&changing, max(iv.from, h.Oldest()), iv.to, float32(fraction))
	}
}

// beginIntervals starts some members towards their next rows, if it is time. It returns those that it has started.
func (c *columns) beginIntervals(b *columnBlock, members uint64, passed int64, renderTick float64) (started uint64) {
	h := c.history()
	members &^= h.StartedAfter(b.number, members, passed) // those are in the world early
	for next := passed + 1; members != 0; next++ {
		due := members & h.Changed(next)[b.number]
		if due == 0 {
			continue
		}
		members &^= due
		start := c.heldUntil(b, next)
		if c.frame.RenderTick < renderTick {
			start = max(start, c.frame.RenderTick) // the last frame showed them waiting
		}
		if start >= renderTick || renderTick == c.frame.RenderTick {
			continue
		}
		started |= due
		// One whose former row is later than that starts from there.
		for former := passed; due != 0 && former > h.Oldest() && c.tickOf(former) > start; former-- {
			if later := due&h.Changed(former)[b.number] | h.StartedAfter(b.number, due, former-1); later != 0 {
				b.intervals = append(b.intervals, interval{later, passed, next, c.tickOf(former)})
				due &^= later
			}
		}
		if due != 0 {
			b.intervals = append(b.intervals, interval{due, passed, next, start})
		}
	}
	return started
}

// collectBlend has some members shown a fraction of the way between their rows as of two snapshots.
func (c *columns) collectBlend(b *columnBlock, members uint64, from, to int64, fraction float32) {
	for i := 0; members != 0; i++ {
		cs := b.classes[i]
		some := members & cs.slots
		if some == 0 {
			continue
		}
		members &^= some
		c.collect(cs, b, some, c.blend)
		cs.from = c.appendRows(cs.from, cs.class, b, some, from)
		cs.to = c.appendRows(cs.to, cs.class, b, some, to)
		filled := len(cs.fractions)
		cs.fractions = slices.Grow(cs.fractions, history.BlockSize)[:cs.count]
		added := cs.fractions[filled:]
		for n := range added {
			added[n] = fraction
		}
	}
}

// intervalOf returns the interval that a slot is in, or nil.
func (b *columnBlock) intervalOf(i int) *interval {
	for n := range b.intervals {
		if b.intervals[n].members>>i&1 != 0 {
			return &b.intervals[n]
		}
	}
	return nil
}

package clientworld

import (
	"math"
	"math/bits"
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/column"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/internal/history"
	"github.com/oyako-net/oyako/replication/internal/snapshot"
)

// This file writes the columns' rows into the world.

// maxBatch is how many entities are written at a time: few enough that their rows stay in the L1 cache.
const maxBatch = 256

// class is the entities in the columns that have one shape and one archetype, and so can be written together.
type class struct {
	classKey
	watchedLanes []delta.Vector // a padded row with all ones where OnChange is to hear of a change, or nil

	// The entities that have been collected and not yet written.
	count     int
	firstRow  int32    // in the archetype, while their rows are consecutive
	rows      []int32  // once they are not
	from, to  []uint32 // their padded rows, end to end; only blending uses the second
	fractions []float32
}

type classKey struct {
	shape     *snapshot.Shape
	archetype int
}

// classSlots is the slots of one block that are in a class.
type classSlots struct {
	*class
	slots uint64
	// inOrder says that the slots are consecutive and so are their rows, as they mostly are after a client has joined.
	inOrder bool
}

// first returns the first of the slots.
func (cs *classSlots) first() int { return bits.TrailingZeros64(cs.slots) % history.BlockSize }

// checkOrder sets inOrder for all of the block's classes.
func (b *columnBlock) checkOrder() {
	b.orderChecked = true
	for n := range b.classes {
		cs := &b.classes[n]
		first, count := cs.first(), bits.OnesCount64(cs.slots)
		cs.inOrder = bits.Len64(cs.slots) == first+count
		for i := 1; i < count && cs.inOrder; i++ {
			cs.inOrder = b.rows[first+i] == b.rows[first]+int32(i)
		}
	}
}

// place puts a member in the class of its shape and archetype. If the game has changed the archetype since, locate finds that out.
func (c *columns) place(r *replica) {
	b, i := c.blockOf(r)
	key := classKey{r.Shape, r.archetype}
	b.removeFromClass(i)
	at := slices.IndexFunc(b.classes, func(cs classSlots) bool { return cs.classKey == key })
	if at < 0 {
		if c.classes[key] == nil {
			c.classes[key] = &class{classKey: key}
			c.setWatchedLanes(c.classes[key])
		}
		at = len(b.classes)
		b.classes = append(b.classes, classSlots{class: c.classes[key]})
	}
	b.classes[at].slots |= 1 << i
	b.placed |= 1 << i
	c.noteRow(b, i)
	c.activate(b)
}

func (c *columns) noteRow(b *columnBlock, i int) {
	r := b.replicas[i]
	row := column.Row(r.entry)
	b.rows[i], b.entities[i] = int32(row), r.entry.Archetype().Entities()[row]
	b.orderChecked = false
}

// unplace notes that a member is no longer in the world.
func (c *columns) unplace(r *replica) {
	b, i := c.blockOf(r)
	r.tagChange = nil
	b.removeFromClass(i)
	b.placed &^= 1 << i
	b.outdated &^= 1 << i
	b.displayed &^= 1 << i
	b.shown &^= 1 << i
	for n := range b.intervals {
		b.intervals[n].members &^= 1 << i
	}
}

func (b *columnBlock) removeFromClass(i int) {
	b.orderChecked = false
	for n := range b.classes {
		b.classes[n].slots &^= 1 << i
	}
	b.classes = slices.DeleteFunc(b.classes, func(cs classSlots) bool { return cs.slots == 0 })
}

func (c *columns) setWatchedLanes(class *class) {
	class.watchedLanes = nil
	for _, m := range class.shape.Members {
		if !c.world.Events.watches(m.Component) {
			continue
		}
		if class.watchedLanes == nil {
			class.watchedLanes = make([]delta.Vector, class.shape.Format.Vectors())
		}
		for lane := m.Lane; lane < m.Lane+len(m.Schema.Lanes()); lane++ {
			class.watchedLanes[lane/delta.VectorLanes][lane%delta.VectorLanes] = ^uint32(0)
		}
	}
}

// locate finds the entities that are about to be written, since the game or a despawn may have moved them in donburi's storage.
func (c *columns) locate(wanted func(*columnBlock) uint64) {
	for again := true; again; {
		again = false
		for _, b := range c.active {
			for i := range history.SetBits(c.moved(b, wanted(b))) {
				if r := b.replicas[i]; column.Archetype(r.entry) == r.archetype && b.inClassOf(r, i) {
					c.noteRow(b, i)
				} else {
					r.applyRow() // which may add or remove components, and so move others
					c.place(r)
					again = true
				}
			}
		}
	}
}

func (b *columnBlock) inClassOf(r *replica, i int) bool {
	return slices.ContainsFunc(b.classes, func(cs classSlots) bool { return cs.slots>>i&1 != 0 && cs.archetype == r.archetype })
}

// moved returns those of some members that are no longer where they were.
func (c *columns) moved(b *columnBlock, members uint64) (moved uint64) {
	if members == 0 {
		return 0
	}
	if !b.orderChecked {
		b.checkOrder()
	}
	archetypes := c.world.inst.World.Archetypes()
	for _, cs := range b.classes {
		entities := archetypes[cs.archetype].Entities()
		if cs.inOrder && cs.slots == math.MaxUint64 && int(b.rows[0])+history.BlockSize <= len(entities) &&
			b.entities == [history.BlockSize]donburi.Entity(entities[b.rows[0]:]) {
			continue
		}
		for rest := members & cs.slots; rest != 0; rest &= rest - 1 {
			i := bits.TrailingZeros64(rest) % history.BlockSize
			if row := uint(b.rows[i]); row >= uint(len(entities)) || entities[row] != b.entities[i] {
				moved |= 1 << i
			}
		}
	}
	return moved
}

// applyOutdated writes the newest rows of the entities that have had a record since they were last written.
func (c *columns) applyOutdated() {
	if !c.anyOutdated {
		return
	}
	c.locate(func(b *columnBlock) uint64 { return b.outdated })
	c.anyOutdated = false
	h := c.history()
	for _, b := range c.active {
		for i := 0; i < len(b.classes) && b.outdated != 0; i++ {
			if cs := b.classes[i]; cs.slots&b.outdated != 0 {
				c.collect(cs, b, cs.slots&b.outdated, c.apply)
				cs.from = c.appendRows(cs.from, cs.class, b, cs.slots&b.outdated, h.Newest())
			}
		}
		b.displayed &^= b.outdated
		b.outdated = 0
	}
	c.flush(c.apply)
}

// restore puts back the newest rows of all entities that hold display values.
func (c *columns) restore() {
	for i := 0; i < len(c.active) && c.anyDisplayed; i++ {
		b := c.active[i]
		b.outdated |= b.displayed
		c.anyOutdated = c.anyOutdated || b.displayed != 0
	}
	c.anyDisplayed = false
	c.applyOutdated()
}

// collect adds some members of a class to its batch. It first writes that if they would not fit.
func (c *columns) collect(cs classSlots, b *columnBlock, members uint64, write func(*class)) {
	class, count := cs.class, bits.OnesCount64(members)
	if class.count == 0 {
		c.collected = append(c.collected, class)
	} else if class.count+count > maxBatch {
		write(class)
	}
	if first := b.rows[cs.first()]; b.orderChecked && cs.inOrder && members == cs.slots && len(class.rows) == 0 {
		if class.count == 0 {
			class.firstRow = first
		}
		if first == class.firstRow+int32(class.count) {
			class.count += count
			return
		}
	}
	rows := class.rows
	for len(rows) < class.count {
		rows = append(rows, class.firstRow+int32(len(rows)))
	}
	for ; members != 0; members &= members - 1 {
		rows = append(rows, b.rows[bits.TrailingZeros64(members)%history.BlockSize])
	}
	class.rows, class.count = rows, len(rows)
}

// appendRows appends some members' padded rows as of a snapshot.
func (c *columns) appendRows(lanes []uint32, class *class, b *columnBlock, members uint64, snapshot int64) []uint32 {
	vectors, count, from := class.shape.Format.Vectors(), bits.OnesCount64(members), len(lanes)
	lanes = slices.Grow(lanes, count*vectors*delta.VectorLanes)[:from+count*vectors*delta.VectorLanes]
	c.history().CopyRows(delta.VectorAt(lanes[from:]), vectors, b.number, members, snapshot)
	return lanes
}

func (c *columns) flush(write func(*class)) {
	for _, class := range c.collected {
		write(class)
	}
	c.collected = c.collected[:0]
}

// valuesOf returns a member's values in the collected entities, until the next call.
func (c *columns) valuesOf(class *class, m *plan.Member) []*schema.Value {
	if len(class.rows) == 0 {
		return column.Read(c.world.inst.World, m.Type, class.archetype, int(class.firstRow), c.values[:class.count])
	}
	return column.ReadRows(c.world.inst.World, m.Type, class.archetype, class.rows, c.values[:len(class.rows)])
}

// apply writes the collected rows.
func (c *columns) apply(class *class) {
	for i := range class.shape.Members {
		if m := &class.shape.Members[i]; len(m.Schema.Lanes()) > 0 {
			m.Schema.ApplyLanes(&c.world.Env, c.valuesOf(class, m), class.from[m.Lane:], class.shape.Format.Stride())
		}
	}
	class.empty()
}

// blend writes the collected entities' interpolated components: floats between the two rows, and other fields from the first.
func (c *columns) blend(class *class) {
	stride := class.shape.Format.Stride()
	for i := range class.shape.Members {
		if m := &class.shape.Members[i]; !m.Latest && len(m.Schema.Lanes()) > 0 {
			values := c.valuesOf(class, m)
			m.Schema.BlendLanes(values, class.from[m.Lane:], class.to[m.Lane:], stride, class.fractions)
			m.Schema.ApplyDiscreteLanes(&c.world.Env, values, class.from[m.Lane:], stride)
		}
	}
	class.empty()
}

func (class *class) empty() {
	class.count, class.rows = 0, class.rows[:0]
	class.from, class.to, class.fractions = class.from[:0], class.to[:0], class.fractions[:0]
}

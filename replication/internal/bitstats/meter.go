// Package bitstats says what each bit of a datagram was spent on. The packages that own
// a piece of the wire format read it back, and charge what they pass to an item.
package bitstats

import (
	"iter"

	"github.com/oyako-net/oyako/internal/codec/bitio"
	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/codec/schema"
)

// Label names an item. Overhead has no group.
type Label struct{ Group, Name string }

// Item is something that bits are spent on.
type Item int

// The items of overhead.
const (
	Headers Item = iota
	Acks
	Segments
	Masks
	Spawns
	Despawns
	Stamps
	Lag
	Tables
	Oversize
	Fragments
	Control
	InspectorNotes
	Padding
	Handshake
	Discarded
)

var overhead = [...]string{
	Headers: "datagram headers", Acks: "acks", Segments: "segment headers", Masks: "change masks", Spawns: "spawns",
	Despawns: "despawns", Stamps: "epochs and anchor ticks", Lag: "view times and teleport counts", Tables: "code tables",
	Oversize: "entities too large for a datagram", Fragments: "message headers", Control: "session notices",
	InspectorNotes: "inspector's notes", Padding: "padding", Handshake: "handshake", Discarded: "stale or malformed",
}

// Meter is the bits of one direction. It is not safe for concurrent use.
type Meter struct {
	// Reader stands in the datagram that is being charged.
	bitio.Reader

	labels          []Label
	items           map[Label]Item
	totals, pending []int64
	columns         map[any][]Item
	size, left      int // bits of the datagram, and those not yet charged
}

// New returns an empty bill.
func New() *Meter {
	b := &Meter{items: map[Label]Item{}, columns: map[any][]Item{}}
	for _, name := range overhead {
		b.Item(Label{Name: name})
	}
	return b
}

// Item returns the item with a label.
func (b *Meter) Item(l Label) Item {
	item, ok := b.items[l]
	if !ok {
		item = Item(len(b.labels))
		b.items[l], b.labels, b.totals, b.pending = item, append(b.labels, l), append(b.totals, 0), append(b.pending, 0)
	}
	return item
}

// Open starts on a datagram.
func (b *Meter) Open(data []byte) {
	b.Reset(data)
	b.size, b.left = b.Left(), b.Left()
}

// Charge adds to an item the bits that have been read and not yet charged. On a nil meter it does
// nothing, so that a format's reader can call it whether or not it is being measured.
func (b *Meter) Charge(item Item) {
	if b != nil {
		b.ChargeBits(item, b.left-b.Left())
	}
}

// ChargeBits is Charge for only some of those bits.
func (b *Meter) ChargeBits(item Item, bits int) {
	b.pending[item] += int64(bits)
	b.left -= bits
}

// Close ends a datagram. One that was not read to its last byte counts as Discarded, all of it.
func (b *Meter) Close() {
	if b.Failed() || b.left >= 8 {
		b.Add(Discarded, int64(b.size))
	} else {
		b.pending[Padding] += int64(b.left)
		for item, bits := range b.pending {
			b.totals[item] += bits
		}
	}
	clear(b.pending)
}

// Add charges bits that were not read.
func (b *Meter) Add(item Item, bits int64) { b.totals[item] += bits }

// Totals yields the items that have cost something.
func (b *Meter) Totals() iter.Seq2[Label, int64] {
	return func(yield func(Label, int64) bool) {
		for item, bits := range b.totals {
			if bits > 0 && !yield(b.labels[item], bits) {
				return
			}
		}
	}
}

// Place says that a component's value starts at a lane and a blob.
type Place func(component string, s *schema.Schema, lane, blob int)

// Columns returns the item of each lane and blob of a format, which it remembers under key.
// Lay places the components; the lanes that are left over are rest's.
func (b *Meter) Columns(key any, f *delta.Format, rest Item, lay func(Place)) []Item {
	if columns, ok := b.columns[key]; ok {
		return columns
	}
	columns := make([]Item, len(f.Lanes())+len(f.BlobLimits()))
	for i := range columns {
		columns[i] = rest
	}
	lay(func(component string, s *schema.Schema, lane, blob int) {
		for i, e := range s.Extents() {
			item := b.Item(Label{component, s.Fields()[i].Name})
			if e.Lanes == 0 {
				columns[len(f.Lanes())+blob] = item
				blob++
			}
			for range e.Lanes {
				columns[lane] = item
				lane++
			}
		}
	})
	b.columns[key] = columns
	return columns
}

// Decode reads a record from the meter's reader, and charges each lane and blob to its item in columns.
func (b *Meter) Decode(tables *delta.CodeTables, f *delta.Format, row delta.Row, base *delta.Baseline, columns []Item) {
	tables.DecodeAndReport(&b.Reader, f, row, base, func(column int) {
		if column == delta.Mask {
			b.Charge(Masks)
		} else {
			b.Charge(columns[column])
		}
	})
}

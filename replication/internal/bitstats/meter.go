package bitstats

import (
	"github.com/oyako-net/oyako/internal/codec/bitio"
	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/codec/schema"
)

// Label names an item. Group is empty for the protocol's own overhead.
type Label struct{ Group, Name string }

// Item is something that bits are spent on.
type Item int

// The items of the protocol's own overhead. Their names, below, say what each is.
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

var overheadNames = [...]string{
	Headers: "datagram headers", Acks: "acks", Segments: "segment headers", Masks: "change masks", Spawns: "spawns",
	Despawns: "despawns", Stamps: "epochs and anchor ticks", Lag: "view times and teleport counts", Tables: "code tables",
	Oversize: "entities too large for a datagram", Fragments: "message headers", Control: "session notices",
	InspectorNotes: "inspector's notes", Padding: "padding", Handshake: "handshake", Discarded: "stale or malformed",
}

// Meter totals, by item, the bits of the datagrams of one direction. It is not safe for concurrent use.
type Meter struct {
	// Reader reads the datagram that is being measured.
	bitio.Reader
	Labels []Label // by item
	Totals []int64 // bits by item, of the closed datagrams

	items           map[Label]Item
	pending         []int64 // bits by item, of the open datagram
	columns         map[any][]Item
	size, uncharged int // bits of the datagram, and those not yet charged
}

// New returns an empty meter.
func New() *Meter {
	m := &Meter{items: map[Label]Item{}, columns: map[any][]Item{}}
	for _, name := range overheadNames {
		m.Item(Label{Name: name})
	}
	return m
}

// Item returns the item with a label, and adds it if it is new.
func (m *Meter) Item(l Label) Item {
	item, ok := m.items[l]
	if !ok {
		item = Item(len(m.Labels))
		m.items[l] = item
		m.Labels = append(m.Labels, l)
		m.Totals = append(m.Totals, 0)
		m.pending = append(m.pending, 0)
	}
	return item
}

// Open starts measuring a datagram.
func (m *Meter) Open(data []byte) {
	m.Reset(data)
	m.size, m.uncharged = m.Left(), m.Left()
}

// Charge adds to an item the bits that have been read and not yet charged. On a nil meter it does
// nothing, so that a format's reader can call it whether or not it is being measured.
func (m *Meter) Charge(item Item) {
	if m != nil {
		m.ChargeBits(item, m.uncharged-m.Left())
	}
}

// ChargeBits is Charge for only some of those bits.
func (m *Meter) ChargeBits(item Item, bits int) {
	m.pending[item] += int64(bits)
	m.uncharged -= bits
}

// Close ends a datagram. One that was not read to its last byte counts as Discarded, all of it.
func (m *Meter) Close() {
	if m.Failed() || m.uncharged >= 8 {
		m.Totals[Discarded] += int64(m.size)
	} else {
		m.pending[Padding] += int64(m.uncharged)
		for item, bits := range m.pending {
			m.Totals[item] += bits
		}
	}
	clear(m.pending)
}

// Place says that a component's value starts at a lane and a blob.
type Place func(component string, s *schema.Schema, lane, blob int)

// Columns returns the item of each lane and blob of a format, which it caches under key.
// Layout places the components; the lanes that are left over are charged to rest.
func (m *Meter) Columns(key any, f *delta.Format, rest Item, layout func(Place)) []Item {
	if columns, ok := m.columns[key]; ok {
		return columns
	}
	columns := make([]Item, len(f.Lanes())+len(f.BlobLimits()))
	for i := range columns {
		columns[i] = rest
	}
	layout(func(component string, s *schema.Schema, lane, blob int) {
		for i, e := range s.Extents() {
			item := m.Item(Label{component, s.Fields()[i].Name})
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
	m.columns[key] = columns
	return columns
}

// Decode reads a record from the meter's reader, and charges each lane and blob to its item in columns.
func (m *Meter) Decode(tables *delta.CodeTables, f *delta.Format, row delta.Row, base *delta.Baseline, columns []Item) {
	tables.DecodeAndReport(&m.Reader, f, row, base, func(column int) {
		if column == delta.Mask {
			m.Charge(Masks)
		} else {
			m.Charge(columns[column])
		}
	})
}

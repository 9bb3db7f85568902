package record

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication/record/format"
)

// decoder reads the frames of one block, which may be hostile. After an error it reads only zeros.
type decoder struct {
	header *format.Header
	label
	data []byte
	err  error

	frame  format.Frame // the last that was read
	frames int
	values int // that the frame under way has, or has made
}

func newDecoder(h *format.Header, l label, data []byte) *decoder {
	d := &decoder{header: h, label: l, data: data, frame: format.Frame{Tick: l.first}}
	d.frame.Level = d.text()
	return d
}

func (d *decoder) fail(text string, args ...any) {
	if d.err == nil {
		d.err, d.data = fmt.Errorf(text, args...), nil
	}
}

// number reads one that must be below a limit.
func (d *decoder) number(what string, limit uint64) uint64 {
	n, size := binary.Uvarint(d.data)
	if size <= 0 || n >= limit {
		d.fail("%s is missing or out of range", what)
		return 0
	}
	d.data = d.data[size:]
	return n
}

func (d *decoder) index(what string, limit int) int { return int(d.number(what, uint64(limit))) }

func (d *decoder) take(n int) (bytes []byte) {
	if n > len(d.data) {
		d.fail("it ends inside a frame")
		return nil
	}
	bytes, d.data = d.data[:n], d.data[n:]
	return bytes
}

func (d *decoder) text() string { return string(d.take(d.index("a length", maxBlock))) }

func (d *decoder) done() bool { return d.frames > 0 && len(d.data) == 0 }

func (d *decoder) next() (*format.Frame, error) {
	gap := int64(d.number("a frame's tick", uint64(d.last-d.frame.Tick+1)))
	f := &format.Frame{Tick: d.frame.Tick + gap, Level: d.frame.Level, Entities: d.entities()}
	for n := d.index("the number of events", maxEvents+1); n > 0 && d.err == nil; n-- {
		event := format.Event{Message: d.index("a message", len(d.header.Messages)+1) - 1, Target: ecs.NetID(d.number("a target", math.MaxUint32+1)), Body: d.text()}
		if f.Events = append(f.Events, event); event.Message == format.LevelChange {
			f.Level = event.Body
		}
	}
	if levelChanges(f) > maxLevels {
		d.fail("a frame has more than %d changes of level", maxLevels)
	}
	if (gap == 0) != (d.frames == 0) || (len(d.data) == 0) != (f.Tick == d.last) || d.frames == maxFrames {
		d.fail("its frames do not match its ticks")
	}
	d.frame, d.frames = *f, d.frames+1
	return f, d.err
}

func (d *decoder) entities() []*format.Entity {
	before, id := d.frame.Entities, uint64(0)
	after := make([]*format.Entity, 0, len(before))
	d.values = 0
	keep := func(e *format.Entity) {
		if e.Teleported {
			e = new(*e)
			e.Teleported = false
		}
		after, before = append(after, e), before[1:]
		d.count(len(e.Components) + len(e.Values))
	}
	for n := d.index("the number of changes", 2*maxEntities+1); n > 0 && d.err == nil; n-- {
		gap := d.number("an id", math.MaxUint32+1-id)
		if id += gap; gap == 0 {
			d.fail("its ids do not ascend")
		}
		for len(before) > 0 && uint64(before[0].ID) < id {
			keep(before[0])
		}
		var was *format.Entity
		if len(before) > 0 && uint64(before[0].ID) == id {
			was, before = before[0], before[1:]
		}
		if is := d.change(ecs.NetID(id), was); is != nil {
			after = append(after, is)
		}
	}
	for len(before) > 0 {
		keep(before[0])
	}
	if len(after) > maxEntities {
		d.fail("a frame has more than %d entities", maxEntities)
	}
	return after
}

func (d *decoder) count(values int) {
	if d.values += values; d.values > maxValues {
		d.fail("a frame has more than %d values", maxValues)
	}
}

// change returns what has become of an entity: nil if it has gone.
func (d *decoder) change(id ecs.NetID, was *format.Entity) (is *format.Entity) {
	flags := d.index("a change's flags", 2*teleported)
	switch {
	case flags&gone != 0:
		return nil
	case flags&described != 0:
		is = d.description(id)
	case was == nil:
		d.fail("entity %d changes before it exists", id)
	default:
		is = new(*was)
		is.Values = slices.Clone(was.Values)
		d.count(len(is.Components) + len(is.Values))
	}
	if d.err == nil {
		is.Teleported = flags&teleported != 0
		d.update(is)
	}
	return is
}

func (d *decoder) description(id ecs.NetID) *format.Entity {
	h, values := d.header, 0
	e := &format.Entity{ID: id, Owner: ecs.PeerID(d.number("an owner", math.MaxUint32+1)), Kind: d.index("a kind", len(h.Kinds))}
	for n := d.index("the number of components", len(h.Components)+1); n > 0 && d.err == nil; n-- {
		c := d.index("a component", len(h.Components))
		if len(e.Components) > 0 && c <= e.Components[len(e.Components)-1] {
			d.fail("the components of entity %d do not ascend", id)
		}
		e.Components, values = append(e.Components, c), values+len(h.Components[c].Fields)
	}
	if d.count(len(e.Components) + values); d.err == nil {
		e.Values = make([]format.Value, values)
	}
	return e
}

func (d *decoder) update(e *format.Entity) {
	mask := d.take((len(e.Values) + 7) / 8)
	for i, field := range fieldsOf(d.header, e) {
		switch {
		case d.err != nil:
			return
		case mask[i/8]>>(i%8)&1 == 0:
		case field.Type.IsNumber():
			step, size := binary.Varint(d.data)
			if size <= 0 {
				d.fail("a value is missing or out of range")
			}
			d.take(max(size, 0))
			e.Values[i].Number += step
		default:
			e.Values[i].Bytes = d.text()
		}
	}
}

package record

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication/record/format"
)

// decoder reads what an [encoder] wrote, from a block that may be hostile. After an error it reads only zeros.
type decoder struct {
	header *format.Header
	blockInfo
	data []byte // yet to be read
	err  error

	frame  format.Frame // the last that was read
	frames int
	values int // counted so far in the frame under way, against maxValues
}

func newDecoder(h *format.Header, info blockInfo, data []byte) *decoder {
	d := &decoder{header: h, blockInfo: info, data: data, frame: format.Frame{Tick: info.first}}
	d.frame.Level = d.readString()
	return d
}

func (d *decoder) fail(text string, args ...any) {
	if d.err == nil {
		d.err, d.data = fmt.Errorf(text, args...), nil
	}
}

// readUvarint reads a number that must be below a limit. What names it in the error.
func (d *decoder) readUvarint(what string, limit uint64) uint64 {
	n, size := binary.Uvarint(d.data)
	if size <= 0 || n >= limit {
		d.fail("%s is missing or out of range", what)
		return 0
	}
	d.data = d.data[size:]
	return n
}

func (d *decoder) readInt(what string, limit int) int { return int(d.readUvarint(what, uint64(limit))) }

func (d *decoder) readBytes(n int) (bytes []byte) {
	if n > len(d.data) {
		d.fail("it ends inside a frame")
		return nil
	}
	bytes, d.data = d.data[:n], d.data[n:]
	return bytes
}

func (d *decoder) readString() string { return string(d.readBytes(d.readInt("a length", maxBlock))) }

func (d *decoder) done() bool { return d.frames > 0 && len(d.data) == 0 }

func (d *decoder) next() (*format.Frame, error) {
	gap := int64(d.readUvarint("a frame's tick", uint64(d.last-d.frame.Tick+1)))
	f := &format.Frame{Tick: d.frame.Tick + gap, Level: d.frame.Level, Entities: d.readEntities()}
	for n := d.readInt("the number of events", maxEvents+1); n > 0 && d.err == nil; n-- {
		message := d.readInt("a message", len(d.header.Messages)+1) - 1
		event := format.Event{Message: message, Target: ecs.NetID(d.readUvarint("a target", math.MaxUint32+1)), Body: d.readString()}
		f.Events = append(f.Events, event)
		if event.Message == format.LevelChange {
			f.Level = event.Body
		}
	}
	if countLevelChanges(f.Events) > maxLevels {
		d.fail("a frame has more than %d changes of level", maxLevels)
	}
	// Only the first frame has no gap, and only the last is at the block's last tick.
	if (gap == 0) != (d.frames == 0) || (len(d.data) == 0) != (f.Tick == d.last) || d.frames == maxFrames {
		d.fail("its frames do not match its ticks")
	}
	d.frame = *f
	d.frames++
	return f, d.err
}

// readEntities applies a frame's changes to the entities of the frame before.
func (d *decoder) readEntities() []*format.Entity {
	before, id := d.frame.Entities, uint64(0)
	after := make([]*format.Entity, 0, len(before))
	d.values = 0
	keepNext := func() {
		e := before[0]
		before = before[1:]
		if e.Teleported {
			e = new(*e)
			e.Teleported = false
		}
		after = append(after, e)
		d.countValues(len(e.Components) + len(e.Values))
	}
	for n := d.readInt("the number of changes", 2*maxEntities+1); n > 0 && d.err == nil; n-- {
		gap := d.readUvarint("an id", math.MaxUint32+1-id)
		id += gap
		if gap == 0 {
			d.fail("its ids do not ascend")
		}
		for len(before) > 0 && uint64(before[0].ID) < id {
			keepNext()
		}
		var old *format.Entity
		if len(before) > 0 && uint64(before[0].ID) == id {
			old, before = before[0], before[1:]
		}
		if cur := d.readChange(ecs.NetID(id), old); cur != nil {
			after = append(after, cur)
		}
	}
	for len(before) > 0 {
		keepNext()
	}
	if len(after) > maxEntities {
		d.fail("a frame has more than %d entities", maxEntities)
	}
	return after
}

func (d *decoder) countValues(values int) {
	d.values += values
	if d.values > maxValues {
		d.fail("a frame has more than %d values", maxValues)
	}
}

// readChange returns what has become of an entity: nil if it has gone.
func (d *decoder) readChange(id ecs.NetID, old *format.Entity) (cur *format.Entity) {
	flags := d.readInt("a change's flags", 2*flagTeleported)
	switch {
	case flags&flagGone != 0:
		return nil
	case flags&flagDescribed != 0:
		cur = d.readDescription(id)
	case old == nil:
		d.fail("entity %d changes before it exists", id)
	default:
		cur = new(*old)
		cur.Values = slices.Clone(old.Values)
		d.countValues(len(cur.Components) + len(cur.Values))
	}
	if d.err == nil {
		cur.Teleported = flags&flagTeleported != 0
		d.readValues(cur)
	}
	return cur
}

func (d *decoder) readDescription(id ecs.NetID) *format.Entity {
	h, values := d.header, 0
	e := &format.Entity{ID: id, Owner: ecs.PeerID(d.readUvarint("an owner", math.MaxUint32+1)), Kind: d.readInt("a kind", len(h.Kinds))}
	for n := d.readInt("the number of components", len(h.Components)+1); n > 0 && d.err == nil; n-- {
		c := d.readInt("a component", len(h.Components))
		if len(e.Components) > 0 && c <= e.Components[len(e.Components)-1] {
			d.fail("the components of entity %d do not ascend", id)
		}
		e.Components = append(e.Components, c)
		values += len(h.Components[c].Fields)
	}
	d.countValues(len(e.Components) + values)
	if d.err == nil {
		e.Values = make([]format.Value, values)
	}
	return e
}

func (d *decoder) readValues(e *format.Entity) {
	mask := d.readBytes((len(e.Values) + 7) / 8)
	for i, field := range fieldsOf(d.header, e) {
		switch {
		case d.err != nil:
			return
		case mask[i/8]>>(i%8)&1 == 0: // unchanged
		case field.Type.IsNumber():
			diff, size := binary.Varint(d.data)
			if size <= 0 {
				d.fail("a value is missing or out of range")
			}
			d.readBytes(max(size, 0))
			e.Values[i].Number += diff
		default:
			e.Values[i].Bytes = d.readString()
		}
	}
}

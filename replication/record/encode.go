package record

import (
	"encoding/binary"
	"fmt"
	"iter"

	"github.com/oyako-net/oyako/replication/record/format"
)

// What a change says of its entity.
const (
	gone      = 1 << iota
	described // its owner, kind and components follow, and its values start from zero
	teleported
)

// encoder writes the frames of one block, each as its difference from the one before.
type encoder struct {
	header *format.Header
	label
	data    []byte
	frames  int
	keySize int // bytes of the first frame

	entities []*format.Entity
	changes  []byte
}

func newEncoder(h *format.Header, first *format.Frame) *encoder {
	return &encoder{header: h, label: label{sort: framesBlock, first: first.Tick, last: first.Tick}, data: appendString(nil, first.Level)}
}

func appendNumbers(data []byte, numbers ...int) []byte {
	for _, n := range numbers {
		data = binary.AppendUvarint(data, uint64(n))
	}
	return data
}

func appendString(data []byte, s string) []byte { return append(appendNumbers(data, len(s)), s...) }

// add appends a frame, unless the block or the frame would be beyond a limit.
func (e *encoder) add(f *format.Frame) error {
	count, values, id := 0, 0, uint64(0)
	e.changes = e.changes[:0]
	for was, is := range pairs(e.entities, f.Entities) {
		if is != nil {
			values += len(is.Components) + len(is.Values)
		}
		if was != is {
			next := idOfEither(was, is)
			e.changes = e.appendChange(binary.AppendUvarint(e.changes, next-id), was, is)
			count, id = count+1, next
		}
	}
	data := append(appendNumbers(e.data, int(f.Tick-e.last), count), e.changes...)
	data = appendNumbers(data, len(f.Events))
	for _, event := range f.Events {
		data = appendString(binary.AppendUvarint(appendNumbers(data, event.Message+1), uint64(event.Target)), event.Body)
	}
	for _, size := range []struct {
		what       string
		has, limit int
	}{
		{"bytes in its block", len(data), maxBlock}, {"entities", len(f.Entities), maxEntities}, {"values", values, maxValues},
		{"messages", len(f.Events), maxEvents}, {"changes of level", levelChanges(f), maxLevels},
	} {
		if size.has > size.limit {
			return fmt.Errorf("tick %d is too much to record: it has %d %s, and %d is the most", f.Tick, size.has, size.what, size.limit)
		}
	}
	if e.frames++; e.frames == 1 {
		e.keySize = len(data)
	}
	e.data, e.entities, e.last = data, f.Entities, f.Tick
	return nil
}

func idOfEither(was, is *format.Entity) uint64 {
	if is != nil {
		return uint64(is.ID)
	}
	return uint64(was.ID)
}

func (e *encoder) appendChange(data []byte, was, is *format.Entity) []byte {
	if is == nil {
		return append(data, gone)
	}
	var flags byte
	if is.Teleported {
		flags = teleported
	}
	if was != nil && alike(was, is) {
		data = append(data, flags)
	} else {
		was = nil
		data = binary.AppendUvarint(append(data, flags|described), uint64(is.Owner))
		data = appendNumbers(appendNumbers(data, is.Kind, len(is.Components)), is.Components...)
	}
	mask := len(data)
	data = append(data, make([]byte, (len(is.Values)+7)/8)...)
	for i, field := range fieldsOf(e.header, is) {
		var old format.Value
		if was != nil {
			old = was.Values[i]
		}
		if is.Values[i] == old {
			continue
		}
		if data[mask+i/8] |= 1 << (i % 8); field.Type.IsNumber() {
			data = binary.AppendVarint(data, is.Values[i].Number-old.Number)
		} else {
			data = appendString(data, is.Values[i].Bytes)
		}
	}
	return data
}

// fieldsOf yields the field of each of an entity's values.
func fieldsOf(h *format.Header, e *format.Entity) iter.Seq2[int, *format.Field] {
	return func(yield func(int, *format.Field) bool) {
		n := 0
		for _, c := range e.Components {
			for i := range h.Components[c].Fields {
				if !yield(n, &h.Components[c].Fields[i]) {
					return
				}
				n++
			}
		}
	}
}

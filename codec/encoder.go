package codec

import (
	"github.com/oyako-net/oyako/internal/codec/bitio"
	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/codec/schema"
)

// Encoder writes frames for one [Decoder]. Frames may be lost, duplicated or
// reordered on their way. It is not safe for concurrent use.
type Encoder[T any] struct {
	stream[T]
	trainer delta.Trainer
	w       bitio.Writer
}

// NewEncoder compiles T's tags. The error matches [ErrSchema].
func NewEncoder[T any]() (*Encoder[T], error) {
	e := new(Encoder[T])
	if err := e.init(); err != nil {
		return nil, err
	}
	return e, nil
}

// Ack says that the decoder holds a frame, so that later ones may build on it.
func (e *Encoder[T]) Ack(r Receipt) {
	number := bitio.Unwrap(uint64(r), 16, e.newest)
	if f := &e.frames[number&(historyFrames-1)]; f.number == number && number > 0 {
		f.received = true
	}
}

// Encode appends the next frame to dst. Each value is coded against the one that
// had its index in an acknowledged frame, so keep things at the same index.
func (e *Encoder[T]) Encode(dst []byte, values []T) []byte {
	f := e.capture(values)
	w := &e.w
	w.Reset()
	w.Write(uint64(f.number), 16)

	var newer, older *frame
	age, knownTables := 0, delta.DefaultTables
	for a := 1; a < historyFrames && newer == nil; a++ {
		newer = e.receivedFrame(f.number - int64(a))
		if newer != nil {
			age, knownTables = a, newer.tables
			older = e.receivedFrame(newer.number - baselineSpan)
		}
	}
	w.Uint(uint64(age))
	if age > 0 {
		w.Bool(older != nil)
	} else {
		w.Uint(uint64(f.number >> 16))
		w.Write(e.checksum, 32)
	}
	f.tables.WriteChanges(w, knownTables, func(*delta.Format) {}) // there is only one format
	w.Uint(uint64(f.count))
	var base delta.Baseline
	i := 0
	for ; e.fillRun(f, i, age, newer, older); i += e.run.Count {
		e.trainer.EncodeRun(w, f.tables, e.format, &e.run)
	}
	for ; i < f.count; i++ {
		e.fillBaseline(&base, i, age, newer, older)
		e.trainer.Encode(w, f.tables, e.format, e.row(f, i), base)
	}
	e.trainer.Step()
	data := w.Bytes()
	padding := max(e.minFrameBytes(f.count)-int64(len(data)), 0)
	dst = append(dst, data...)
	return append(dst, make([]byte, padding)...)
}

// Faults lists the fields whose values could not travel as they were.
func (e *Encoder[T]) Faults() []Fault { return schema.Faults[Fault](&e.env) }

// capture turns values into the next frame of the history.
func (e *Encoder[T]) capture(values []T) *frame {
	last := &e.frames[e.newest&(historyFrames-1)]
	e.newest++
	f := &e.frames[e.newest&(historyFrames-1)]
	f.number, f.received, f.tables = e.newest, false, e.trainer.Tables()
	e.resize(f, len(values))
	for first := 0; first < len(values); first += batchSize {
		e.schema.CaptureLanes(&e.env, e.batchAt(values, first), f.rows.Lanes[first*e.stride:], e.stride)
	}
	if len(e.schema.BlobLimits()) > 0 {
		// Start from the last frame's blobs, so that unchanged ones allocate nothing.
		clear(f.rows.Blobs[copy(f.rows.Blobs, last.rows.Blobs):])
		for i := range values {
			e.schema.CaptureBlobs(&e.env, schema.ValueOf(&values[i]), e.row(f, i).Blobs)
		}
	}
	return f
}

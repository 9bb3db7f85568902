package codec

import (
	"errors"
	"fmt"
	"hash/crc32"
	"reflect"
	"slices"

	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/codec/schema"
)

// A frame is
//
//	number    16 bits
//	age       of the baseline frame, or 0 for none
//	hasOlder  1 bit, only with a baseline: the frame baselineSpan before it is part of the baseline too
//	high      only without a baseline: the rest of the number, which a long outage would lose
//	checksum  32 bits, only without a baseline: of the schema
//	tables    the changes to the code tables since the baseline's
//	count     of values
//	records   one for each value
//	padding   zero bytes, only if the frame would be shorter than minFrameBytes

const (
	streamVersion = 2
	historyFrames = 32 // that both sides keep; a power of two
	baselineSpan  = 2  // frames between the two of a baseline
	batchSize     = 64 // values quantized in one go
)

// A frame holds at most freeLanes, and lanesPerByte more for each of its bytes. So a short frame cannot make the decoder allocate much.
const (
	freeLanes    = 1 << 18
	lanesPerByte = 64 // only a row long enough to skip vectors can hold more
)

var (
	// ErrSchema matches every mistake in a type's declaration.
	ErrSchema = schema.ErrSchema
	// ErrStale is returned for a frame that is no newer than one already decoded.
	// On a network that reorders or duplicates, it is no cause for alarm.
	ErrStale = errors.New("frame is stale")
	// ErrMalformed is returned for bytes that no matching [Encoder] wrote.
	ErrMalformed = errors.New("malformed encoding")
)

// Receipt names a frame that a [Decoder] holds, for [Encoder.Ack].
type Receipt uint16

// Fault counts the values of one field that could not travel as they were. A
// value is counted each time that it is read, so a lasting one keeps counting.
type Fault struct {
	// Field is the field's full name.
	Field string
	// Clamped counts numbers beyond their range, and strings and bytes that were cut.
	Clamped uint64
	// NotFinite counts NaN and infinities.
	NotFinite uint64
	// Refused counts maps, slices and other encoded values that were too long or failed to encode or decode.
	Refused uint64
}

// frame is the rows of one call of Encode.
type frame struct {
	number   int64
	received bool // by the decoder, as far as this side knows
	count    int
	rows     delta.Row // of all values, one after another
	tables   *delta.CodeTables
}

// stream is what an encoder and its decoder have in common: the schema, and the recent frames.
type stream[T any] struct {
	schema   *schema.Schema
	format   *delta.Format
	checksum uint64
	env      schema.Env
	frames   [historyFrames]frame
	newest   int64                    // the number of the last frame
	stride   int                      // lanes from one row to the next
	pointers [batchSize]*schema.Value // for batchAt
	run      delta.Run
}

func (s *stream[T]) init() (err error) {
	s.schema, err = schema.Compile(reflect.TypeFor[T](), schema.Options{})
	if err != nil {
		return err
	}
	if len(s.schema.Fields()) == 0 {
		return fmt.Errorf("%s %w: none of its fields travels", reflect.TypeFor[T](), ErrSchema)
	}
	s.format = delta.NewFormat(0, s.schema.Lanes(), s.schema.BlobLimits())
	s.stride = len(s.schema.Lanes())
	if s.format.AllowsRuns() {
		s.stride = s.format.Stride()
	}
	description := []byte{streamVersion}
	for _, f := range s.schema.Fields() {
		description = fmt.Appendln(description, f.Encoding)
	}
	s.checksum = uint64(crc32.ChecksumIEEE(description))
	return nil
}

// receivedFrame returns a frame that the decoder is known to hold, or nil.
func (s *stream[T]) receivedFrame(number int64) *frame {
	if f := &s.frames[number&(historyFrames-1)]; f.received && f.number == number {
		return f
	}
	return nil
}

// minFrameBytes returns the least size of a frame of count values. It may be negative.
func (s *stream[T]) minFrameBytes(count int) int64 {
	return (int64(count)*int64(s.stride) - freeLanes) / lanesPerByte
}

func (s *stream[T]) resize(f *frame, count int) {
	lanes, blobs := count*s.stride, count*len(s.schema.BlobLimits())
	f.count = count
	f.rows.Lanes = slices.Grow(f.rows.Lanes[:0], lanes)[:lanes]
	f.rows.Blobs = slices.Grow(f.rows.Blobs[:0], blobs)[:blobs]
}

func (s *stream[T]) row(f *frame, i int) delta.Row {
	lanes, blobs := len(s.schema.Lanes()), len(s.schema.BlobLimits())
	return delta.Row{Lanes: f.rows.Lanes[i*s.stride:][:lanes], Blobs: f.rows.Blobs[i*blobs:][:blobs]}
}

// fillBaseline sets b to the rows of value i in two frames, either of which may be nil.
func (s *stream[T]) fillBaseline(b *delta.Baseline, i, age int, newer, older *frame) {
	b.Age, b.Span = 0, 0
	if newer != nil && i < newer.count {
		b.Age, b.Newer = age, s.row(newer, i)
		if older != nil && i < older.count {
			b.Span, b.Older = baselineSpan, s.row(older, i)
		}
	}
}

// fillRun sets s.run to as many values from first on as it can take, and reports whether there are any.
func (s *stream[T]) fillRun(f *frame, first, age int, newer, older *frame) bool {
	if newer == nil || !s.format.AllowsRuns() {
		return false
	}
	run := &s.run
	run.Age, run.Span = age, baselineSpan
	if older == nil || first >= older.count {
		run.Span, older = 0, newer
	}
	run.Count = min(delta.MaxRun, min(f.count, newer.count, older.count)-first)
	for i := range run.Count {
		at := (first + i) * s.stride
		run.Rows[i] = delta.VectorAt(f.rows.Lanes[at:])
		run.Newer[i], run.Older[i] = delta.VectorAt(newer.rows.Lanes[at:]), delta.VectorAt(older.rows.Lanes[at:])
	}
	return run.Count > 0
}

// batchAt returns pointers to the values from first on, as many as fit a batch.
func (s *stream[T]) batchAt(values []T, first int) []*schema.Value {
	pointers := s.pointers[:min(batchSize, len(values)-first)]
	for i := range pointers {
		pointers[i] = schema.ValueOf(&values[first+i])
	}
	return pointers
}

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
//	paired    1 bit: the frame two before the baseline is held as well; with a baseline only
//	era       the rest of the number, which a long outage would lose; without a baseline only
//	schema    32 bits of checksum; without a baseline only
//	book      the changes since the baseline's
//	count
//	records

const (
	streamVersion = 1
	keptFrames    = 32
	pairSpan      = 2
	batch         = 64 // values quantized in one go
)

var (
	// ErrSchema matches every mistake in a type's declaration.
	ErrSchema = schema.ErrSchema
	// ErrStale is returned for a frame that is no newer than one already decoded.
	// On a network that reorders or doubles, it is no cause for alarm.
	ErrStale = errors.New("frame is stale")
	// ErrMalformed is returned for bytes that no matching [Encoder] wrote.
	ErrMalformed = errors.New("malformed encoding")
)

// Receipt names a frame that a [Decoder] holds, for [Encoder.Ack].
type Receipt uint16

type frame struct {
	number int64
	held   bool // by the decoder
	count  int
	rows   delta.Row // of all values, end to end
	tables *delta.CodeTables
}

// stream is the history that an encoder and its decoder keep alike.
type stream[T any] struct {
	schema   *schema.Schema
	format   *delta.Format
	checksum uint64
	env      schema.Env
	frames   [keptFrames]frame
	newest   int64
	stride   int // lanes from one row to the next
	pointers [batch]*schema.Value
	run      delta.Run
}

func (s *stream[T]) init() (err error) {
	if s.schema, err = schema.Compile(reflect.TypeFor[T](), schema.Options{}); err != nil {
		return err
	}
	if len(s.schema.Fields()) == 0 {
		return fmt.Errorf("%s %w: none of its fields travels", reflect.TypeFor[T](), ErrSchema)
	}
	s.format = delta.NewFormat(0, s.schema.Lanes(), s.schema.BlobLimits())
	if s.stride = len(s.schema.Lanes()); s.format.AllowsRuns() {
		s.stride = s.format.Stride()
	}
	description := []byte{streamVersion}
	for _, f := range s.schema.Fields() {
		description = fmt.Appendln(description, f.Encoding)
	}
	s.checksum = uint64(crc32.ChecksumIEEE(description))
	return nil
}

// held returns a frame that the decoder is known to hold, or nil.
func (s *stream[T]) held(number int64) *frame {
	if f := &s.frames[number&(keptFrames-1)]; f.held && f.number == number {
		return f
	}
	return nil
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

// baseline sets b to what two frames, which may be nil, say of value i.
func (s *stream[T]) baseline(b *delta.Baseline, i, age int, newer, older *frame) {
	b.Age, b.Span = 0, 0
	if newer != nil && i < newer.count {
		b.Age, b.Newer = age, s.row(newer, i)
		if older != nil && i < older.count {
			b.Span, b.Older = pairSpan, s.row(older, i)
		}
	}
}

// gather sets run to as many values from first on as it can take, and reports whether that is any.
func (s *stream[T]) gather(f *frame, first, age int, newer, older *frame) bool {
	if newer == nil || !s.format.AllowsRuns() {
		return false
	}
	run := &s.run
	if run.Age, run.Span = age, pairSpan; older == nil || first >= older.count {
		run.Span, older = 0, newer
	}
	run.Count = min(delta.MaxRun, min(f.count, newer.count, older.count)-first)
	for i := range run.Count {
		at := (first + i) * s.stride
		run.Rows[i], run.Newer[i], run.Older[i] = delta.VectorAt(f.rows.Lanes[at:]), delta.VectorAt(newer.rows.Lanes[at:]), delta.VectorAt(older.rows.Lanes[at:])
	}
	return run.Count > 0
}

// batchAt returns pointers to the values from first on, as many as fit a batch.
func (s *stream[T]) batchAt(values []T, first int) []*schema.Value {
	pointers := s.pointers[:min(batch, len(values)-first)]
	for i := range pointers {
		pointers[i] = schema.ValueOf(&values[first+i])
	}
	return pointers
}

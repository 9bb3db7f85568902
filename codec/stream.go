package codec

import (
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"reflect"
	"slices"
	"unsafe"

	"github.com/oyako-net/oyako/codec/delta"
	"github.com/oyako-net/oyako/internal/bitio"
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
	// ErrStale is returned for a frame that is no newer than one already decoded.
	// On a network that reorders or doubles, it is no cause for alarm.
	ErrStale = errors.New("frame is stale")
	// ErrMalformed is returned for bytes that no matching [Encoder] wrote.
	ErrMalformed = delta.ErrMalformed
)

// Receipt names a frame that a [Decoder] holds, for [Encoder.Ack].
type Receipt uint16

type frame struct {
	number int64
	held   bool // by the decoder
	count  int
	rows   delta.Row // of all values, end to end
	book   *delta.Book
}

// stream is the history that an encoder and its decoder keep alike.
type stream[T any] struct {
	schema   *Schema
	format   *delta.Format
	checksum uint64
	env      Env
	frames   [keptFrames]frame
	newest   int64
	pointers [batch]unsafe.Pointer
}

func (s *stream[T]) init() (err error) {
	if s.schema, err = Compile(reflect.TypeFor[T](), nil); err != nil {
		return err
	}
	if len(s.schema.fields) == 0 {
		return fmt.Errorf("%s %w: none of its fields travels", reflect.TypeFor[T](), ErrSchema)
	}
	s.format = delta.NewFormat(0, s.schema.lanes, s.schema.limits)
	description := []byte{streamVersion}
	for _, f := range s.schema.fields {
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
	lanes, blobs := count*len(s.schema.lanes), count*len(s.schema.limits)
	f.count = count
	f.rows.Lanes = slices.Grow(f.rows.Lanes[:0], lanes)[:lanes]
	f.rows.Blobs = slices.Grow(f.rows.Blobs[:0], blobs)[:blobs]
}

func (s *stream[T]) row(f *frame, i int) delta.Row {
	lanes, blobs := len(s.schema.lanes), len(s.schema.limits)
	return delta.Row{Lanes: f.rows.Lanes[i*lanes:][:lanes], Blobs: f.rows.Blobs[i*blobs:][:blobs]}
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

// batchAt returns pointers to the values from first on, as many as fit a batch.
func (s *stream[T]) batchAt(values []T, first int) []unsafe.Pointer {
	pointers := s.pointers[:min(batch, len(values)-first)]
	for i := range pointers {
		pointers[i] = unsafe.Pointer(&values[first+i])
	}
	return pointers
}

// Faults lists the fields whose values could not travel as they were.
func (s *stream[T]) Faults() []Fault { return s.env.Faults() }

// Encoder writes frames for one [Decoder]. Frames may be lost, doubled or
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
	if f := &e.frames[number&(keptFrames-1)]; f.number == number && number > 0 {
		f.held = true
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
	var known *delta.Book
	age := 0
	for a := 1; a < keptFrames && newer == nil; a++ {
		if newer = e.held(f.number - int64(a)); newer != nil {
			age, older, known = a, e.held(newer.number-pairSpan), newer.book
		}
	}
	if w.Uint(uint64(age)); age > 0 {
		w.Bool(older != nil)
	} else {
		w.Uint(uint64(f.number >> 16))
		w.Write(e.checksum, 32)
	}
	f.book.WriteChanges(w, known, func(*delta.Format) {})
	w.Uint(uint64(f.count))
	var base delta.Baseline
	for i := range f.count {
		e.baseline(&base, i, age, newer, older)
		e.trainer.Encode(w, f.book, e.format, e.row(f, i), &base)
	}
	e.trainer.Step()
	return append(dst, w.Bytes()...)
}

func (e *Encoder[T]) capture(values []T) *frame {
	last := &e.frames[e.newest&(keptFrames-1)]
	e.newest++
	f := &e.frames[e.newest&(keptFrames-1)]
	f.number, f.held, f.book = e.newest, false, e.trainer.Book()
	e.resize(f, len(values))
	stride := len(e.schema.lanes)
	for first := 0; first < len(values); first += batch {
		e.schema.CaptureLanes(&e.env, e.batchAt(values, first), f.rows.Lanes[first*stride:], stride)
	}
	if len(e.schema.blobs) > 0 {
		clear(f.rows.Blobs[copy(f.rows.Blobs, last.rows.Blobs):])
		for i := range values {
			e.schema.CaptureBlobs(&e.env, unsafe.Pointer(&values[i]), e.row(f, i).Blobs)
		}
	}
	return f
}

// Decoder reads an [Encoder]'s frames. It is not safe for concurrent use.
type Decoder[T any] struct {
	stream[T]
	scratch frame
	r       bitio.Reader
}

// NewDecoder compiles T's tags. The error matches [ErrSchema].
func NewDecoder[T any]() (*Decoder[T], error) {
	d := new(Decoder[T])
	if err := d.init(); err != nil {
		return nil, err
	}
	return d, nil
}

// Decode reads a frame into values, which it lengthens or shortens to fit and
// returns. Fields that do not travel keep what they held. After an error
// nothing has changed, and there is no receipt to acknowledge.
func (d *Decoder[T]) Decode(values []T, data []byte) ([]T, Receipt, error) {
	if err := d.read(data); err != nil {
		return values, 0, err
	}
	d.newest = d.scratch.number
	f := &d.frames[d.newest&(keptFrames-1)]
	*f, d.scratch = d.scratch, *f

	if missing := f.count - len(values); missing > 0 {
		values = append(values, make([]T, missing)...)
	}
	values = values[:f.count]
	stride := len(d.schema.lanes)
	for first := 0; first < len(values); first += batch {
		d.schema.ApplyLanes(&d.env, d.batchAt(values, first), f.rows.Lanes[first*stride:], stride)
	}
	if len(d.schema.blobs) > 0 {
		for i := range values {
			d.schema.ApplyBlobs(&d.env, unsafe.Pointer(&values[i]), d.row(f, i).Blobs)
		}
	}
	return values, Receipt(f.number), nil
}

// read decodes a frame into scratch.
func (d *Decoder[T]) read(data []byte) (err error) {
	r, f := &d.r, &d.scratch
	r.Reset(data)
	low, age := r.Read(16), r.Below(keptFrames)
	f.number, f.held, f.book = bitio.Unwrap(low, 16, d.newest), true, nil
	if age == 0 {
		f.number = int64(r.Below(math.MaxInt32))<<16 | int64(low)
	}
	if r.Failed() {
		return ErrMalformed
	}
	if d.held(d.newest) != nil && f.number <= d.newest {
		return ErrStale
	}
	var newer, older *frame
	if age > 0 {
		paired := r.Bool()
		newer = d.held(f.number - int64(age))
		if paired {
			older = d.held(f.number - int64(age) - pairSpan)
		}
		if newer == nil || paired && older == nil {
			return fmt.Errorf("%w: it builds on a frame that this decoder does not hold", ErrMalformed)
		}
		f.book = newer.book
	} else if r.Read(32) != d.checksum {
		return fmt.Errorf("%w: it was written for other fields or tags, or by another version", ErrMalformed)
	}
	if f.book, err = f.book.ReadChanges(r, func() *delta.Format { return d.format }); err != nil {
		return err
	}
	leastBits := (len(d.schema.lanes)+7)/8 + len(d.schema.limits) // of a record
	d.resize(f, r.Below(r.Left()/leastBits+1))
	var base delta.Baseline
	for i := range f.count {
		d.baseline(&base, i, age, newer, older)
		f.book.Decode(r, d.format, d.row(f, i), &base)
	}
	if r.Failed() || r.Left() >= 8 {
		return ErrMalformed
	}
	return nil
}

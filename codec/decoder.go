package codec

import (
	"fmt"
	"math"

	"github.com/oyako-net/oyako/internal/codec/bitio"
	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/codec/schema"
)

// Decoder reads an [Encoder]'s frames. It is not safe for concurrent use.
type Decoder[T any] struct {
	stream[T]
	scratch frame // being read; it joins the history only if all of it is valid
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
	f := &d.frames[d.newest&(historyFrames-1)]
	*f, d.scratch = d.scratch, *f

	if missing := f.count - len(values); missing > 0 {
		values = append(values, make([]T, missing)...)
	}
	values = values[:f.count]
	for first := 0; first < len(values); first += batchSize {
		d.schema.ApplyLanes(&d.env, d.batchAt(values, first), f.rows.Lanes[first*d.stride:], d.stride)
	}
	if len(d.schema.BlobLimits()) > 0 {
		for i := range values {
			d.schema.ApplyBlobs(&d.env, schema.ValueOf(&values[i]), d.row(f, i).Blobs)
		}
	}
	return values, Receipt(f.number), nil
}

// Faults lists the fields whose values could not be decoded as they were sent.
func (d *Decoder[T]) Faults() []Fault { return schema.Faults[Fault](&d.env) }

// read decodes a frame into scratch.
func (d *Decoder[T]) read(data []byte) (err error) {
	r, f := &d.r, &d.scratch
	r.Reset(data)
	low := r.Read(16)
	age := r.Below(historyFrames)
	f.received, f.tables = true, delta.DefaultTables
	f.number = bitio.Unwrap(low, 16, d.newest)
	if age == 0 {
		f.number = int64(r.Below(math.MaxInt32))<<16 | int64(low)
	}
	if r.Failed() {
		return ErrMalformed
	}
	if d.receivedFrame(d.newest) != nil && f.number <= d.newest {
		return ErrStale
	}
	var newer, older *frame
	if age > 0 {
		hasOlder := r.Bool()
		newer = d.receivedFrame(f.number - int64(age))
		if hasOlder {
			older = d.receivedFrame(f.number - int64(age) - baselineSpan)
		}
		if newer == nil || hasOlder && older == nil {
			return fmt.Errorf("%w: it builds on a frame that this decoder does not hold", ErrMalformed)
		}
		f.tables = newer.tables
	} else if r.Read(32) != d.checksum {
		return fmt.Errorf("%w: it was written for other fields or tags, or by another version", ErrMalformed)
	}
	f.tables, err = f.tables.ReadChanges(r, func() *delta.Format { return d.format })
	if err != nil {
		return ErrMalformed
	}
	count := r.Below(r.Left()/d.format.MinBits() + 1)
	if int64(len(data)) < d.minFrameBytes(count) {
		return ErrMalformed
	}
	d.resize(f, count)
	var base delta.Baseline
	i := 0
	for ; d.fillRun(f, i, age, newer, older); i += d.run.Count {
		f.tables.DecodeRun(r, d.format, &d.run)
	}
	for ; i < f.count; i++ {
		d.fillBaseline(&base, i, age, newer, older)
		f.tables.Decode(r, d.format, d.row(f, i), base)
	}
	mayBePadded := int64(len(data)) == d.minFrameBytes(count)
	if r.Failed() || r.Left() >= 8 && !mayBePadded {
		return ErrMalformed
	}
	return nil
}

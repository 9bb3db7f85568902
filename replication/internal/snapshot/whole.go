package snapshot

import (
	"github.com/oyako-net/oyako/internal/codec/bitio"
	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/internal/link"
)

// Whole is all of one entity, to be sent outside any snapshot.
type Whole struct {
	Header
	Row, Initial delta.Row
}

// Bytes encodes the entity as an observer may know it.
func (e *Whole) Bytes() []byte {
	var w bitio.Writer
	w.Write(uint64(plan.Index(e.ID)), indexBits)
	Header{ID: e.ID, Owner: e.Owner, Shape: e.Shape}.write(&w)
	if e.Shape.Seed != nil {
		delta.FirstBook.Encode(&w, e.Shape.Seed, e.Initial, delta.Baseline{})
	}
	delta.FirstBook.Encode(&w, e.Shape.Format, e.Row, delta.Baseline{})
	return w.Bytes()
}

// ReadWhole undoes Whole.Bytes.
func (s *Shapes) ReadWhole(data []byte) (e Whole, err error) {
	var r bitio.Reader
	r.Reset(data)
	if e.Header = readHeader(&r, uint32(r.Read(indexBits)), s); r.Failed() {
		return e, link.ErrMalformed
	}
	if e.Shape.Seed != nil {
		e.Initial = e.Shape.Seed.NewRow()
		delta.FirstBook.Decode(&r, e.Shape.Seed, e.Initial, delta.Baseline{})
	}
	e.Row = e.Shape.Format.NewRow()
	if delta.FirstBook.Decode(&r, e.Shape.Format, e.Row, delta.Baseline{}); r.Failed() {
		return e, link.ErrMalformed
	}
	return e, nil
}

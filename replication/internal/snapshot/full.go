package snapshot

import (
	"github.com/oyako-net/oyako/internal/codec/bitio"
	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/internal/link"
)

// FullEntity is the complete state of one entity, to be sent outside any snapshot, as a short-lived entity is.
type FullEntity struct {
	EntityHeader
	Row, Initial delta.Row
}

// Bytes encodes the entity as an observer may know it.
func (e *FullEntity) Bytes() []byte {
	var w bitio.Writer
	w.Write(uint64(plan.Index(e.ID)), indexBits)
	EntityHeader{ID: e.ID, Owner: e.Owner, Shape: e.Shape}.write(&w)
	if e.Shape.InitialFormat != nil {
		delta.DefaultTables.Encode(&w, e.Shape.InitialFormat, e.Initial, delta.Baseline{})
	}
	delta.DefaultTables.Encode(&w, e.Shape.Format, e.Row, delta.Baseline{})
	return w.Bytes()
}

// ReadFullEntity reads what [FullEntity.Bytes] wrote.
func (s *Shapes) ReadFullEntity(data []byte) (e FullEntity, err error) {
	var r bitio.Reader
	r.Reset(data)
	e.EntityHeader = readHeader(&r, uint32(r.Read(indexBits)), s)
	if r.Failed() {
		return e, link.ErrMalformed
	}
	if e.Shape.InitialFormat != nil {
		e.Initial = e.Shape.InitialFormat.NewRow()
		delta.DefaultTables.Decode(&r, e.Shape.InitialFormat, e.Initial, delta.Baseline{})
	}
	e.Row = e.Shape.Format.NewRow()
	delta.DefaultTables.Decode(&r, e.Shape.Format, e.Row, delta.Baseline{})
	if r.Failed() {
		return e, link.ErrMalformed
	}
	return e, nil
}

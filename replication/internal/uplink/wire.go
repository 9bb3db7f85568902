// Package uplink carries what a client writes, its inputs and its
// ClientAuthoritative components, to the server, and applies it there.
//
// Each component of each entity is a stream of rows, one for every tick. A datagram
// repeats the rows that could still arrive in time. Its state is, in bits,
//
//	present  1; nothing follows a 0
//	tick     16: that of each record's last row
//	records  each behind a 1 bit; then a 0 bit
//
// and a record is
//
//	stream  the entity's index, the component, and the epoch (12)
//	length  of the rest, so that a record for a stream that has ended can be skipped
//	count   of rows
//	age     of the acknowledged row that the first builds on, or 0
//	rows    each building on those before it
//
// The server starts a new epoch whenever it hands a component over or overrules its
// owner, which makes it deaf to what was written before the owner heard of that.
package uplink

import (
	"github.com/oyako-net/oyako/internal/codec/bitio"
	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

const (
	tickBits  = 16
	epochBits = 12
	maxAge    = 64 // ticks from a baseline to the first row
	maxRows   = 64
)

// streamID says which stream a record is for.
type streamID struct {
	index     uint32
	component int
}

func (n streamID) write(w *bitio.Writer, epoch uint32) {
	w.Uint(uint64(n.index))
	w.Uint(uint64(n.component))
	w.Write(uint64(epoch), epochBits)
}

func readName(r *bitio.Reader) (n streamID, epoch uint32) {
	n = streamID{uint32(r.Below(1 << 30)), r.Below(1 << 30)}
	return n, uint32(r.Read(epochBits))
}

// follow makes row the baseline of the next tick's. An owner's values have a trend worth following; inputs do not.
func follow(base *delta.Baseline, p *plan.ComponentSpec, row delta.Row) {
	if base.Span = 0; base.Age == 1 && p.Authority == plan.Client {
		base.Span, base.Older = 1, base.Newer
	}
	base.Age, base.Newer = 1, row
}

package drive

import (
	"unsafe"

	"github.com/oyako-net/oyako/internal/delta"
	"github.com/oyako-net/oyako/internal/plan"
	"github.com/oyako-net/oyako/internal/schema"
)

// NewShadow returns a shadow that has no anchor yet.
var NewShadow func(p *plan.Plan, env *schema.Env, part *plan.Part) Shadow

// Shadow is what clients compute for one simulated component of one entity.
// Its methods take the entity's whole row, and the component's member in it.
type Shadow interface {
	// Part returns what NewShadow was given.
	Part() *plan.Part
	// Anchor is the server's side: it writes the anchor into a row. It takes a
	// new one first if the truth has left the shadow, or a refresh is due.
	Anchor(m *plan.Member, row delta.Row, truth unsafe.Pointer, tick int64)
	// Follow is a client's side: it replaces the anchor in a row with the value at a tick.
	Follow(m *plan.Member, row delta.Row, tick int64)
	// Capture writes into a row the value at the last tick that the shadow was given.
	Capture(m *plan.Member, row delta.Row)
}

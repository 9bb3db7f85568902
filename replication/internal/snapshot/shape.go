package snapshot

import (
	"encoding/binary"

	"github.com/oyako-net/oyako/internal/codec/bitio"
	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/internal/history"
)

// maxShapes bounds what a server can make a client remember. Each may bring a plainer one with it.
const maxShapes = 1 << 16

// Shape is a layout, with what it takes to encode and store its rows.
type Shape struct {
	plan.Layout
	Format *delta.Format
	// InitialFormat is the format of the initial row, or nil if there is none.
	InitialFormat *delta.Format

	format  *rowFormat
	encoded bitio.Writer // what write writes
}

// Shapes interns shapes, so that equal ones are the same pointer. It belongs to one server or client.
type Shapes struct {
	plan        *plan.Plan
	hasFamilies bool // records without a baseline say what family their entity is in
	hasBlobs    bool // some shape's rows have any
	depth       int  // of the histories on both sides
	byKey       map[string]*Shape
	formats     []*rowFormat // by id
	key         []byte       // scratch
	components  []int        // scratch
}

// NewShapes returns an empty set.
func NewShapes(p *plan.Plan) *Shapes {
	return &Shapes{plan: p, hasFamilies: p.HasFamilies, depth: history.Depth(p.SendRate), byKey: map[string]*Shape{}}
}

// maxAge returns the oldest baseline that a sender may name, so that a late datagram still finds it.
func (s *Shapes) maxAge() int64 { return int64(s.depth - 1 - history.MaxLag) }

// Get returns the shape of those of the components, given by ascending index, that the role may see.
func (s *Shapes) Get(kind *plan.Kind, role plan.Role, components []int) *Shape {
	s.key = binary.AppendUvarint(append(s.key[:0], byte(role)), uint64(kind.Index))
	for _, c := range components {
		if role.Receives(kind.Specs[c].Audience) {
			s.key = binary.AppendUvarint(s.key, uint64(c))
		}
	}
	shape := s.byKey[string(s.key)]
	if shape == nil {
		shape = &Shape{Layout: *plan.NewLayout(kind, role, components)}
		s.byKey[string(s.key)] = shape
		s.setFormats(shape)
		shape.encode(&shape.encoded)
	}
	return shape
}

// setFormats gives a new shape its formats. That of its row is another shape's, if some of its members add nothing to the row.
func (s *Shapes) setFormats(shape *Shape) {
	var inRow []int
	for _, m := range shape.Members {
		if m.Usage != plan.InitialOnly && (m.Usage != plan.Received || m.Simulate != nil || len(m.Schema.Fields()) > 0) {
			inRow = append(inRow, m.Index)
		}
	}
	if len(inRow) < len(shape.Members) {
		shape.format = s.Get(shape.Kind, shape.Role, inRow).format
	} else {
		shape.format = newRowFormat(len(s.formats), shape)
		s.formats = append(s.formats, shape.format)
	}
	shape.Format = shape.format.whole
	s.hasBlobs = s.hasBlobs || len(shape.Row.BlobLimits) > 0
	if initial := &shape.Initial; len(initial.Lanes)+len(initial.BlobLimits) > 0 {
		shape.InitialFormat = delta.NewFormat(0, initial.Lanes, initial.BlobLimits) // it is used only with the default tables
	}
}

// MaxRecord bounds the bytes of any one entity of a game.
func MaxRecord(p *plan.Plan) int {
	return maxBytes(p, func(spec *plan.ComponentSpec) *schema.Schema { return spec.Lossless })
}

// MaxWritten bounds the bytes of all that a client may write of any one entity.
func MaxWritten(p *plan.Plan) int {
	return maxBytes(p, func(spec *plan.ComponentSpec) *schema.Schema { return spec.FromOwner })
}

func maxBytes(p *plan.Plan, of func(*plan.ComponentSpec) *schema.Schema) (most int) {
	for _, kind := range p.Kinds {
		size := 64
		for _, spec := range kind.Specs {
			if s := of(spec); s != nil {
				size += 32 + (1+spec.UpcomingTicks)*delta.MaxBytes(s.Lanes(), s.BlobLimits())
			}
		}
		most = max(most, size)
	}
	return most
}

func (s *Shape) write(w *bitio.Writer) { w.Splice(&s.encoded, 0, s.encoded.Len()) }

func (s *Shape) encode(w *bitio.Writer) {
	w.Uint(uint64(s.Kind.Index))
	w.Bool(s.Role == plan.Owner)
	w.Uint(uint64(len(s.Members)))
	next := 0
	for _, m := range s.Members {
		w.Uint(uint64(m.Index - next))
		next = m.Index + 1
	}
}

// read reads what Shape.write wrote. It returns nil once r has failed.
func (s *Shapes) read(r *bitio.Reader) *Shape {
	kind, role := s.plan.Kinds[r.Below(len(s.plan.Kinds))], plan.Observer
	if r.Bool() {
		role = plan.Owner
	}
	s.components = s.components[:0]
	next := 0
	for range r.Below(len(kind.Specs) + 1) {
		next += r.Below(len(kind.Specs) - next)
		s.components = append(s.components, next)
		next++
	}
	if r.Failed() || len(s.byKey) >= 2*maxShapes {
		r.Fail()
		return nil
	}
	return s.Get(kind, role, s.components)
}

package snapshot

import (
	"encoding/binary"
	"sync/atomic"

	"github.com/oyako-net/oyako/internal/codec/bitio"
	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/internal/history"
)

// maxShapes bounds what a server can make a client remember.
const maxShapes = 1 << 16

// Shape is a layout, with what it takes to encode and store its rows.
type Shape struct {
	plan.Layout
	Format *delta.Format
	// InitialFormat is the format of the initial row, or nil if there is none.
	InitialFormat *delta.Format

	pool       *history.Pool
	vectors    int  // in a padded row
	allowsRuns bool // its records can go in a delta.Run
	// sent says that some client has been sent an entity of this shape. Code tables name shapes, so they are trained on no other.
	sent atomic.Bool
}

// Shapes interns shapes, so that equal ones are the same pointer. It belongs to one server or client.
type Shapes struct {
	plan        *plan.Plan
	hasFamilies bool // records without a baseline say what family their entity is in
	byKey       map[string]*Shape
	all         []*Shape // by format id
	key         []byte   // scratch
	components  []int    // scratch
}

// NewShapes returns an empty set.
func NewShapes(p *plan.Plan) *Shapes {
	return &Shapes{plan: p, hasFamilies: hasFamilies(p), byKey: map[string]*Shape{}}
}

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
		shape = newShape(len(s.all), plan.NewLayout(kind, role, components))
		s.byKey[string(s.key)] = shape
		s.all = append(s.all, shape)
	}
	return shape
}

func newShape(id int, l *plan.Layout) *Shape {
	s := &Shape{Layout: *l, Format: delta.NewFormat(id, l.Row.Lanes, l.Row.BlobLimits)}
	if len(l.Initial.Lanes)+len(l.Initial.BlobLimits) > 0 {
		s.InitialFormat = delta.NewFormat(id, l.Initial.Lanes, l.Initial.BlobLimits)
	}
	s.pool = history.NewPool(s.Format)
	s.vectors, s.allowsRuns = s.Format.Vectors(), s.Format.AllowsRuns()
	return s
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
				size += 32 + delta.MaxBytes(s.Lanes(), s.BlobLimits())
			}
		}
		most = max(most, size)
	}
	return most
}

func (s *Shape) write(w *bitio.Writer) {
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
	if r.Failed() || len(s.all) >= maxShapes {
		r.Fail()
		return nil
	}
	return s.Get(kind, role, s.components)
}

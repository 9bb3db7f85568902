package snapshot

import (
	"encoding/binary"

	"github.com/oyako-net/oyako/codec"
	"github.com/oyako-net/oyako/codec/delta"
	"github.com/oyako-net/oyako/internal/bitio"
	"github.com/oyako-net/oyako/internal/plan"
	"github.com/oyako-net/oyako/replication/internal/history"
)

// maxShapes bounds what a server can make a client remember.
const maxShapes = 1 << 16

// Use is what a client does with a component.
type Use uint8

// The uses.
const (
	Shown     Use = iota // it displays the server's value
	Predicted            // it runs ahead, and checks against the server's value
	Written              // it writes the value; the row holds the server's last overrule
	Entered              // it writes the input; the row holds no value
	Simulated            // it takes a first value from the initial row
)

// Member is one component in a shape's rows.
type Member struct {
	*plan.Part
	Use Use
	// Schema is nil for an input.
	Schema *codec.Schema
	// Lane and Blob are where its value starts: in the initial row if Simulated.
	Lane, Blob int
	// Epoch is the lane that counts handovers and overrules, if Written or Entered.
	Epoch int
}

// In returns the member's share of a row.
func (m *Member) In(row delta.Row) delta.Row {
	return delta.Row{Lanes: row.Lanes[m.Lane:][:len(m.Schema.Lanes())], Blobs: row.Blobs[m.Blob:][:len(m.Schema.Blobs())]}
}

// Shape is the layout of an entity's rows for one role: its components side by side.
type Shape struct {
	Kind    *plan.Kind
	Role    plan.Role
	Members []Member
	Format  *delta.Format
	// Initial is the format of what is sent only without a baseline, or nil.
	Initial *delta.Format
	// Predicts and Refers say that some member is predicted, or holds references.
	Predicts, Refers bool

	pool *history.Pool
}

// Shapes makes each shape once. It belongs to one server or client.
type Shapes struct {
	plan       *plan.Plan
	byKey      map[string]*Shape
	all        []*Shape // by format id
	key        []byte
	components []int
}

// NewShapes returns an empty set.
func NewShapes(p *plan.Plan) *Shapes { return &Shapes{plan: p, byKey: map[string]*Shape{}} }

// Get returns the shape of those of the components, given by ascending index, that the role may see.
func (s *Shapes) Get(kind *plan.Kind, role plan.Role, components []int) *Shape {
	s.key = binary.AppendUvarint(append(s.key[:0], byte(role)), uint64(kind.Index))
	for _, c := range components {
		if sees(role, kind.Parts[c]) {
			s.key = binary.AppendUvarint(s.key, uint64(c))
		}
	}
	shape := s.byKey[string(s.key)]
	if shape == nil {
		shape = newShape(len(s.all), kind, role, components)
		s.byKey[string(s.key)], s.all = shape, append(s.all, shape)
	}
	return shape
}

func sees(role plan.Role, p *plan.Part) bool {
	return p.Audience == codec.Everyone || (p.Audience == codec.Owner) == (role == plan.Owner)
}

func newShape(id int, kind *plan.Kind, role plan.Role, components []int) *Shape {
	s := &Shape{Kind: kind, Role: role}
	var row, initial layout
	for _, c := range components {
		m := Member{Part: kind.Parts[c], Schema: kind.Parts[c].Observed}
		if !sees(role, m.Part) {
			continue
		}
		if role == plan.Owner {
			m.Schema, m.Use = m.Owned, ownersUse(m.Part)
		}
		if m.Use == Written || m.Use == Entered {
			m.Epoch, row.lanes = len(row.lanes), append(row.lanes, delta.Lane{Bits: 32})
		}
		if m.Authority == plan.Simulated {
			m.Use = Simulated
			initial.place(&m)
		} else if m.Use != Entered {
			row.place(&m)
		}
		s.Members = append(s.Members, m)
		s.Predicts = s.Predicts || m.Use == Predicted
		s.Refers = s.Refers || m.Schema != nil && m.Schema.Refers()
	}
	s.Format = delta.NewFormat(id, row.lanes, row.blobs)
	if len(initial.lanes)+len(initial.blobs) > 0 {
		s.Initial = delta.NewFormat(id, initial.lanes, initial.blobs)
	}
	s.pool = history.NewPool(s.Format)
	return s
}

func ownersUse(p *plan.Part) Use {
	switch {
	case p.Authority == plan.Input:
		return Entered
	case p.Authority == plan.Client:
		return Written
	case p.Predicted:
		return Predicted
	}
	return Shown
}

type layout struct {
	lanes []delta.Lane
	blobs []int
}

func (l *layout) place(m *Member) {
	m.Lane, m.Blob = len(l.lanes), len(l.blobs)
	l.lanes, l.blobs = append(l.lanes, m.Schema.Lanes()...), append(l.blobs, m.Schema.Blobs()...)
}

// MaxRecord bounds the bytes of any one entity of a game.
func MaxRecord(p *plan.Plan) (most int) {
	for _, kind := range p.Kinds {
		size := 64
		for _, part := range kind.Parts {
			size += 16 + delta.MaxBytes(part.Whole.Lanes(), part.Whole.Blobs())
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

// read undoes write. It returns nil once r has failed.
func (s *Shapes) read(r *bitio.Reader) *Shape {
	kind, role := s.plan.Kinds[r.Below(len(s.plan.Kinds))], plan.Observer
	if r.Bool() {
		role = plan.Owner
	}
	s.components = s.components[:0]
	next := 0
	for range r.Below(len(kind.Parts) + 1) {
		next += r.Below(len(kind.Parts) - next)
		s.components = append(s.components, next)
		next++
	}
	if r.Failed() || len(s.all) >= maxShapes {
		r.Fail()
		return nil
	}
	return s.Get(kind, role, s.components)
}

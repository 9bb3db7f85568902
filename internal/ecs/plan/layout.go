package plan

import (
	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/codec/schema"
)

// Usage is what a client does with a component.
type Usage uint8

// The uses.
const (
	Received     Usage = iota // it takes the server's value, to display or to check its prediction
	OwnerWritten              // it writes the value; the row holds the server's last overrule
	OwnerInput                // it writes the input; the row holds no value
	InitialOnly               // it takes a first value from the initial row
)

// Member is one component in a layout's rows.
type Member struct {
	*ComponentSpec
	Usage Usage
	// Schema is nil for an input.
	Schema *schema.Schema
	// Lane and Blob are where its value starts: in the initial row if Seeded.
	Lane, Blob int
	// StampLane is a lane of its own. If Written or Entered it counts handovers and
	// overrules; with a Step it is the tick at which the value held.
	StampLane int
}

// RowIn returns the member's share of a row.
func (m *Member) RowIn(row delta.Row) delta.Row {
	return delta.Row{Lanes: row.Lanes[m.Lane:][:len(m.Schema.Lanes())], Blobs: row.Blobs[m.Blob:][:len(m.Schema.BlobLimits())]}
}

// Layout is how an entity's components lie side by side in its rows, for one role.
type Layout struct {
	Kind    *Kind
	Role    Role
	Members []Member
	// Row is what is kept up to date; Initial is sent only without a baseline.
	Row, Initial Columns

	// Whether some member is predicted by an owner, is written by it, has a Step,
	// is shown in the past, is smoothed in any way, is lag-compensated, or holds references.
	Predicted, OwnerWrites, DeadReckoned, Interpolated, Smoothed, LagCompensated, HasReferences bool
}

// Columns describes a row.
type Columns struct {
	Lanes []delta.Lane
	Blobs []int
}

func (c *Columns) place(m *Member) {
	m.Lane, m.Blob = len(c.Lanes), len(c.Blobs)
	c.Lanes, c.Blobs = append(c.Lanes, m.Schema.Lanes()...), append(c.Blobs, m.Schema.BlobLimits()...)
}

// NewLayout lays out those of the components, given by ascending index, that the role may see.
func NewLayout(kind *Kind, role Role, components []int) *Layout {
	l := &Layout{Kind: kind, Role: role}
	for _, c := range components {
		if p := kind.Specs[c]; role.Receives(p.Audience) {
			l.add(Member{ComponentSpec: p, Usage: p.usage(role), Schema: p.SchemaFor(role)})
		}
	}
	return l
}

func (l *Layout) add(m Member) {
	writes := m.Usage == OwnerWritten || m.Usage == OwnerInput
	if writes || m.Simulate != nil {
		m.StampLane, l.Row.Lanes = len(l.Row.Lanes), append(l.Row.Lanes, delta.Lane{Bits: 32})
	}
	if m.Usage == InitialOnly {
		l.Initial.place(&m)
	} else if m.Usage != OwnerInput {
		l.Row.place(&m)
	}
	l.Members = append(l.Members, m)

	ahead := m.Predicted && (l.Role == Owner || m.Simulate != nil)
	hasValue := m.Schema != nil && len(m.Schema.Fields()) > 0
	l.Predicted = l.Predicted || ahead
	l.OwnerWrites = l.OwnerWrites || writes
	l.DeadReckoned = l.DeadReckoned || m.Simulate != nil
	l.Interpolated = l.Interpolated || m.Usage == Received && hasValue && !ahead && !m.Latest && !m.ShowsNewest
	l.Smoothed = l.Smoothed || hasValue && !m.Latest
	l.LagCompensated = l.LagCompensated || m.RewindWindow > 0
	l.HasReferences = l.HasReferences || hasValue && m.Schema.HasReferences()
}

// Find returns the member for a component, or nil.
func (l *Layout) Find(c *Component) *Member {
	for i := range l.Members {
		if l.Members[i].Component == c {
			return &l.Members[i]
		}
	}
	return nil
}

// SchemaFor returns what a role is sent.
func (p *ComponentSpec) SchemaFor(role Role) *schema.Schema {
	if role == Owner {
		return p.ToOwner
	}
	return p.ToObservers
}

func (p *ComponentSpec) usage(role Role) Usage {
	switch {
	case p.Authority == Input:
		return OwnerInput
	case p.Authority == Client && role == Owner:
		return OwnerWritten
	case p.Authority == Simulated && p.Simulate == nil:
		return InitialOnly
	}
	return Received
}

package plan

import (
	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/codec/schema"
)

// Use is what a client does with a component.
type Use uint8

// The uses.
const (
	Shown   Use = iota // it takes the server's value, to display or to check its prediction
	Written            // it writes the value; the row holds the server's last overrule
	Entered            // it writes the input; the row holds no value
	Seeded             // it takes a first value from the initial row
)

// Member is one component in a layout's rows.
type Member struct {
	*Part
	Use Use
	// Schema is nil for an input.
	Schema *schema.Schema
	// Lane and Blob are where its value starts: in the initial row if Seeded.
	Lane, Blob int
	// Stamp is a lane of its own. If Written or Entered it counts handovers and
	// overrules; with a Step it is the tick at which the value held.
	Stamp int
}

// In returns the member's share of a row.
func (m *Member) In(row delta.Row) delta.Row {
	return delta.Row{Lanes: row.Lanes[m.Lane:][:len(m.Schema.Lanes())], Blobs: row.Blobs[m.Blob:][:len(m.Schema.Blobs())]}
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
	Predicts, Writes, Reckons, Interpolates, Smooths, Rewinds, Refers bool
}

// Columns describes a row.
type Columns struct {
	Lanes []delta.Lane
	Blobs []int
}

func (c *Columns) place(m *Member) {
	m.Lane, m.Blob = len(c.Lanes), len(c.Blobs)
	c.Lanes, c.Blobs = append(c.Lanes, m.Schema.Lanes()...), append(c.Blobs, m.Schema.Blobs()...)
}

// NewLayout lays out those of the components, given by ascending index, that the role may see.
func NewLayout(kind *Kind, role Role, components []int) *Layout {
	l := &Layout{Kind: kind, Role: role}
	for _, c := range components {
		if p := kind.Parts[c]; role.Sees(p.Audience) {
			l.add(Member{Part: p, Use: p.use(role), Schema: p.SchemaFor(role)})
		}
	}
	return l
}

func (l *Layout) add(m Member) {
	writes := m.Use == Written || m.Use == Entered
	if writes || m.Step != nil {
		m.Stamp, l.Row.Lanes = len(l.Row.Lanes), append(l.Row.Lanes, delta.Lane{Bits: 32})
	}
	if m.Use == Seeded {
		l.Initial.place(&m)
	} else if m.Use != Entered {
		l.Row.place(&m)
	}
	l.Members = append(l.Members, m)

	ahead := m.Predicted && (l.Role == Owner || m.Step != nil)
	hasValue := m.Schema != nil && len(m.Schema.Fields()) > 0
	l.Predicts = l.Predicts || ahead
	l.Writes = l.Writes || writes
	l.Reckons = l.Reckons || m.Step != nil
	l.Interpolates = l.Interpolates || m.Use == Shown && hasValue && !ahead && !m.Latest && !m.Follows
	l.Smooths = l.Smooths || hasValue && !m.Latest
	l.Rewinds = l.Rewinds || m.Rewind > 0
	l.Refers = l.Refers || hasValue && m.Schema.Refers()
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
func (p *Part) SchemaFor(role Role) *schema.Schema {
	if role == Owner {
		return p.Owned
	}
	return p.Observed
}

func (p *Part) use(role Role) Use {
	switch {
	case p.Authority == Input:
		return Entered
	case p.Authority == Client && role == Owner:
		return Written
	case p.Authority == Simulated && p.Step == nil:
		return Seeded
	}
	return Shown
}

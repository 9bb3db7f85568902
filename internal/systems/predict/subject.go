package predict

import (
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// Subject is one predicted entity.
type Subject struct {
	predictor       *Predictor
	entry           *donburi.Entry // nil once it is dropped
	meta            *plan.Meta
	born, changedAt int64

	parts []*plan.Part // that it may have
	lines []*line      // for those that it has had
	life  *schema.Ring // the mark says whether it existed

	truthAt, judgedAt int64 // the newest tick that the server has confirmed, and that has been checked
	checkedAt         int64 // the tick of the last verdict
	lost              bool  // its recent ticks were not run, or not for all of its parts
	hidden            []hiddenComponent
}

// line is one component of a subject. A row's mark says whether the entity had it.
type line struct {
	*plan.Part
	schema *schema.Schema
	rows   *schema.Ring
	truth  delta.Row
	spare  [2]delta.Row // if it holds references
	steady bool         // the truth is what it was at the confirmation before
	rides  bool         // at the last verdict the truth was derived from a parent
}

var noFields schema.Schema

// Add starts predicting an entity. Born is the tick in which this client spawned it, or Never.
func (p *Predictor) Add(e *donburi.Entry, m *plan.Meta, born int64) *Subject {
	s := &Subject{predictor: p, entry: e, meta: m, born: born, truthAt: Never, judgedAt: Never}
	s.life = noFields.NewRing(p.site.Reach() + 2)
	p.subjects = append(p.subjects, s)
	m.Predicted = true
	s.Reconsider()
	return s
}

// Drop stops predicting the entity, and leaves it as it is.
func (s *Subject) Drop() { s.entry, s.meta.Predicted, s.meta.Touched = nil, false, false }

// Reconsider takes note that the entity's kind, owner or Touched has changed.
func (s *Subject) Reconsider() {
	s.parts = s.parts[:0]
	for _, part := range s.meta.Kind.Parts {
		if s.meta.Predicts(part) {
			s.parts = append(s.parts, part)
		}
	}
	s.lines = slices.DeleteFunc(s.lines, func(l *line) bool { return !slices.Contains(s.parts, l.Part) || l.schema != s.schema(l.Part) })
	s.lost = s.truthAt != Never
}

// Parts returns the components that are predicted whenever the entity has them.
func (s *Subject) Parts() []*plan.Part { return s.parts }

// Born returns what Add was given.
func (s *Subject) Born() int64 { return s.born }

// ChangedAt returns the last tick in which the prediction changed.
func (s *Subject) ChangedAt() int64 { return s.changedAt }

func (s *Subject) schema(part *plan.Part) *schema.Schema {
	if s.meta.Mine() {
		return part.Owned
	}
	return part.Observed
}

func (s *Subject) knows(tick int64) bool {
	_, ok := s.life.Get(tick)
	return ok
}

// line returns a part's line. It makes one if the entity has, or should have, the part.
func (p *Predictor) line(s *Subject, part *plan.Part, needed bool) *line {
	for _, l := range s.lines {
		if l.Part == part {
			return l
		}
	}
	if !needed {
		return nil
	}
	form := s.schema(part)
	l := &line{Part: part, schema: form, rows: form.NewRing(p.site.Reach() + 2), truth: form.NewMarkedRow()}
	if form.Refers() {
		l.spare = [2]delta.Row{form.NewRow(), form.NewRow()}
	}
	s.lines = append(s.lines, l)
	return l
}

// at returns a tick's row, and whether the entity had the component then.
func (l *line) at(tick int64) (delta.Row, bool) {
	row, ok := l.rows.Get(tick)
	return row, ok && *schema.Mark(row) == 1
}

func mark(row delta.Row, set bool) {
	if *schema.Mark(row) = 0; set {
		*schema.Mark(row) = 1
	}
}

// Confirm gives the server's row for a tick.
func (s *Subject) Confirm(tick int64, layout *plan.Layout, row delta.Row) {
	s.truthAt, s.judgedAt = max(s.truthAt, tick), Never
	for _, part := range s.parts {
		m := layout.Find(part.Component)
		l := s.predictor.line(s, part, m != nil)
		if l == nil {
			continue
		}
		if mark(l.truth, m != nil); m != nil {
			value := m.In(row)
			l.steady = value.Equal(delta.Row{Lanes: l.truth.Lanes[:len(value.Lanes)], Blobs: l.truth.Blobs})
			l.truth.Set(value)
		}
	}
}

// Settle says that the server's row is still the same at a later tick.
func (s *Subject) Settle(tick int64) {
	if s.truthAt == Never || tick <= s.truthAt {
		return
	}
	s.truthAt = tick
	for _, l := range s.lines {
		l.steady = true
	}
}

func (p *Predictor) record(s *Subject, tick int64) {
	if s.hidden != nil {
		mark(s.life.Put(tick), false)
		return
	}
	mark(s.life.Put(tick), !s.meta.Dormant)
	for _, part := range s.parts {
		has := s.entry.HasComponent(part.Type)
		l := p.line(s, part, has)
		if l == nil {
			continue
		}
		row := l.rows.Put(tick)
		if mark(row, has); has {
			l.schema.Capture(p.env, part.ValueIn(s.entry), row)
		}
		if last, ok := l.rows.Get(tick - 1); !ok || !last.Equal(row) {
			s.changedAt = max(s.changedAt, tick)
		}
	}
}

// impose writes the truth over a tick's record. A shadow's value is only
// within tolerance of the truth, so a prediction that agrees with it stands.
func (p *Predictor) impose(s *Subject, tick int64) {
	mark(s.life.Put(tick), true)
	for _, l := range s.lines {
		if row, had := l.at(tick); !had || l.Step == nil || *schema.Mark(l.truth) == 0 || !p.near(l, row) {
			l.rows.Put(tick).Set(l.truth)
		}
	}
}

// restore gives the entity the state that it had at a tick, if that is known.
func (p *Predictor) restore(s *Subject, tick int64, rewinding bool) {
	life, known := s.life.Get(tick)
	if rewinding {
		s.Reveal()
		s.meta.Dormant = known && *schema.Mark(life) == 0 || tick < s.born
	}
	if !known || s.meta.Dormant {
		return
	}
	for _, l := range s.lines {
		row, had := l.at(tick)
		if !had {
			s.entry.RemoveComponent(l.Type)
			continue
		}
		s.entry.AddComponent(l.Type)
		if l.schema.Apply(p.env, l.ValueIn(s.entry), row); rewinding && l.Applied != nil {
			l.Applied(s.entry)
		}
	}
}

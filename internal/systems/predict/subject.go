package predict

import (
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// PredictedEntity is one predicted entity.
type PredictedEntity struct {
	predictor       *Predictor
	entry           *donburi.Entry // nil once it is dropped
	meta            *plan.Meta
	born, changedAt int64

	parts []*plan.ComponentSpec // that it may have
	lines []*line               // for those that it has had
	life  *schema.Ring          // the mark says whether it existed

	truthAt, judgedAt int64 // the newest tick that the server has confirmed, and that has been checked
	checkedAt         int64 // the tick of the last verdict
	lost              bool  // its recent ticks were not run, or not for all of its parts
	hidden            []hiddenComponent
}

// line is one component of a subject. A row's mark says whether the entity had it.
type line struct {
	*plan.ComponentSpec
	schema *schema.Schema
	rows   *schema.Ring
	truth  delta.Row
	spare  [2]delta.Row // if it holds references
	steady bool         // the truth is what it was at the confirmation before
	rides  bool         // at the last verdict the truth was derived from a parent
}

var noFields schema.Schema

// Add starts predicting an entity. Born is the tick in which this client spawned it, or Never.
func (p *Predictor) Add(e *donburi.Entry, m *plan.Meta, born int64) *PredictedEntity {
	s := &PredictedEntity{predictor: p, entry: e, meta: m, born: born, truthAt: Never, judgedAt: Never}
	s.life = noFields.NewRing(p.inst.MaxPredictionTicks() + 2)
	p.subjects = append(p.subjects, s)
	m.Predicted = true
	s.Refresh()
	return s
}

// Drop stops predicting the entity, and leaves it as it is.
func (s *PredictedEntity) Drop() { s.entry, s.meta.Predicted, s.meta.Interacting = nil, false, false }

// Refresh takes note that the entity's kind, owner or Touched has changed.
func (s *PredictedEntity) Refresh() {
	s.parts = s.parts[:0]
	for _, spec := range s.meta.Kind.Specs {
		if s.meta.Predicts(spec) {
			s.parts = append(s.parts, spec)
		}
	}
	s.lines = slices.DeleteFunc(s.lines, func(l *line) bool {
		return !slices.Contains(s.parts, l.ComponentSpec) || l.schema != s.schema(l.ComponentSpec)
	})
	s.lost = s.truthAt != Never
}

// Specs returns the components that are predicted whenever the entity has them.
func (s *PredictedEntity) Specs() []*plan.ComponentSpec { return s.parts }

// SpawnTick returns what Add was given.
func (s *PredictedEntity) SpawnTick() int64 { return s.born }

// ChangedAt returns the last tick in which the prediction changed.
func (s *PredictedEntity) ChangedAt() int64 { return s.changedAt }

func (s *PredictedEntity) schema(spec *plan.ComponentSpec) *schema.Schema {
	if s.meta.Mine() {
		return spec.ToOwner
	}
	return spec.ToObservers
}

func (s *PredictedEntity) knows(tick int64) bool {
	_, ok := s.life.Get(tick)
	return ok
}

// line returns a part's line. It makes one if the entity has, or should have, the part.
func (p *Predictor) line(s *PredictedEntity, spec *plan.ComponentSpec, needed bool) *line {
	for _, l := range s.lines {
		if l.ComponentSpec == spec {
			return l
		}
	}
	if !needed {
		return nil
	}
	form := s.schema(spec)
	l := &line{ComponentSpec: spec, schema: form, rows: form.NewRing(p.inst.MaxPredictionTicks() + 2), truth: form.NewMarkedRow()}
	if form.HasReferences() {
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
func (s *PredictedEntity) Confirm(tick int64, layout *plan.Layout, row delta.Row) {
	s.truthAt, s.judgedAt = max(s.truthAt, tick), Never
	for _, spec := range s.parts {
		m := layout.Find(spec.Component)
		l := s.predictor.line(s, spec, m != nil)
		if l == nil {
			continue
		}
		if mark(l.truth, m != nil); m != nil {
			value := m.RowIn(row)
			l.steady = value.Equal(delta.Row{Lanes: l.truth.Lanes[:len(value.Lanes)], Blobs: l.truth.Blobs})
			l.truth.Set(value)
		}
	}
}

// ConfirmUnchanged says that the server's row is still the same at a later tick.
func (s *PredictedEntity) ConfirmUnchanged(tick int64) {
	if s.truthAt == Never || tick <= s.truthAt {
		return
	}
	s.truthAt = tick
	for _, l := range s.lines {
		l.steady = true
	}
}

func (p *Predictor) record(s *PredictedEntity, tick int64) {
	if s.hidden != nil {
		mark(s.life.Put(tick), false)
		return
	}
	mark(s.life.Put(tick), !s.meta.PendingDespawn)
	for _, spec := range s.parts {
		has := s.entry.HasComponent(spec.Type)
		l := p.line(s, spec, has)
		if l == nil {
			continue
		}
		row := l.rows.Put(tick)
		if mark(row, has); has {
			l.schema.Capture(p.env, spec.ValueIn(s.entry), row)
		}
		if last, ok := l.rows.Get(tick - 1); !ok || !last.Equal(row) {
			s.changedAt = max(s.changedAt, tick)
		}
	}
}

// impose writes the truth over a tick's record. A shadow's value is only
// within tolerance of the truth, so a prediction that agrees with it stands.
func (p *Predictor) impose(s *PredictedEntity, tick int64) {
	mark(s.life.Put(tick), true)
	for _, l := range s.lines {
		if row, had := l.at(tick); !had || l.Simulate == nil || *schema.Mark(l.truth) == 0 || !p.near(l, row) {
			l.rows.Put(tick).Set(l.truth)
		}
	}
}

// restore gives the entity the state that it had at a tick, if that is known.
func (p *Predictor) restore(s *PredictedEntity, tick int64, rewinding bool) {
	life, known := s.life.Get(tick)
	if rewinding {
		s.Reveal()
		s.meta.PendingDespawn = known && *schema.Mark(life) == 0 || tick < s.born
	}
	if !known || s.meta.PendingDespawn {
		return
	}
	for _, l := range s.lines {
		row, had := l.at(tick)
		if !had {
			s.entry.RemoveComponent(l.Type)
			continue
		}
		s.entry.AddComponent(l.Type)
		if l.schema.Apply(p.env, l.ValueIn(s.entry), row); rewinding && l.OnApply != nil {
			l.OnApply(s.entry)
		}
	}
}

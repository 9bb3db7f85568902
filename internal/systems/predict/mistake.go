package predict

import (
	"math"

	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// Mistake is a prediction that the server proved wrong.
type Mistake struct {
	Meta *plan.Meta
	// Tick is the one that was wrong, and Since the last that had been checked before it.
	Tick, Since int64
	// Part is nil if the entity was wrongly taken to have gone.
	Part *plan.Part
	// Predicted and Actual are its values, valid during the call, or nil where it was absent.
	Predicted, Actual *schema.Value
	// Fields are those that were too far off, if there are both values. The list is valid during the call.
	Fields []*schema.Field
}

// OnMistake sets who hears of each wrong prediction; nil is nobody.
func (p *Predictor) OnMistake(hear func(Mistake)) { p.mistaken = hear }

// mistake completes the account of a wrong prediction, for whoever listens.
func (p *Predictor) mistake(s *Subject, m Mistake) verdict {
	if p.mistaken == nil || s.lost || p.site.Paused {
		return mistaken
	}
	m.Meta, m.Tick, m.Since = s.meta, s.truthAt, max(s.checkedAt, s.truthAt-p.site.Reach())
	if m.Predicted != nil && m.Actual != nil {
		p.wrong = appendWrong(p.wrong[:0], s.schema(m.Part), m)
		m.Fields = p.wrong
	}
	p.mistaken(m)
	return mistaken
}

// appendWrong appends the fields that were too far off.
func appendWrong(wrong []*schema.Field, form *schema.Schema, m Mistake) []*schema.Field {
	for i := range form.Fields() {
		if f := &form.Fields()[i]; !agree(f, tolerance(m, f), m.Predicted, m.Actual) {
			wrong = append(wrong, f)
		}
	}
	// Rounding may put a field that is at the very edge on the other side of it.
	if f := differ(m.Part, form, m.Predicted, m.Actual); len(wrong) == 0 && f != nil {
		wrong = append(wrong, f)
	}
	return wrong
}

func tolerance(m Mistake, f *schema.Field) float64 {
	switch {
	case m.Part.Tolerance > 0 || f.Class == schema.Discrete:
		return m.Part.Tolerance
	case f.Step > 0:
		return f.Step
	}
	return max(1, math.Abs(f.Float(m.Actual, 0))) / (1 << 16)
}

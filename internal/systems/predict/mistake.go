package predict

import (
	"math"

	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// Misprediction is a prediction that the server proved wrong.
type Misprediction struct {
	Meta *plan.Meta
	// Tick is the one that was wrong, and Since the last that had been checked before it.
	Tick, Since int64
	// Spec is nil if the entity was wrongly taken to have gone.
	Spec *plan.ComponentSpec
	// Predicted and Actual are its values, valid during the call, or nil where it was absent.
	Predicted, Actual *schema.Value
	// Fields are those that were too far off, if there are both values. The list is valid during the call.
	Fields []*schema.Field
}

// OnMisprediction sets who hears of each wrong prediction; nil is nobody.
func (p *Predictor) OnMisprediction(hear func(Misprediction)) { p.mistaken = hear }

// mistake completes the account of a wrong prediction, for whoever listens.
func (p *Predictor) mistake(s *PredictedEntity, m Misprediction) verdict {
	if p.mistaken == nil || s.lost || p.inst.Paused {
		return mistaken
	}
	m.Meta, m.Tick, m.Since = s.meta, s.truthAt, max(s.checkedAt, s.truthAt-p.inst.MaxPredictionTicks())
	if m.Predicted != nil && m.Actual != nil {
		p.wrong = appendWrong(p.wrong[:0], s.schema(m.Spec), m)
		m.Fields = p.wrong
	}
	p.mistaken(m)
	return mistaken
}

// appendWrong appends the fields that were too far off.
func appendWrong(wrong []*schema.Field, form *schema.Schema, m Misprediction) []*schema.Field {
	for i := range form.Fields() {
		if f := &form.Fields()[i]; !agree(f, tolerance(m, f), m.Predicted, m.Actual) {
			wrong = append(wrong, f)
		}
	}
	// Rounding may put a field that is at the very edge on the other side of it.
	if f := differ(m.Spec, form, m.Predicted, m.Actual); len(wrong) == 0 && f != nil {
		wrong = append(wrong, f)
	}
	return wrong
}

func tolerance(m Misprediction, f *schema.Field) float64 {
	switch {
	case m.Spec.Tolerance > 0 || f.Class == schema.Discrete:
		return m.Spec.Tolerance
	case f.Step > 0:
		return f.Step
	}
	return max(1, math.Abs(f.Float(m.Actual, 0))) / (1 << 16)
}

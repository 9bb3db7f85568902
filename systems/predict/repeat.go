package predict

import (
	"iter"
	"math"

	"github.com/oyako-net/oyako/internal/schema"
)

// Repeat runs the last tick again, as a replay that no figure counts.
func (p *Predictor) Repeat() {
	replayed := p.Replayed
	p.replay(p.Now - 1)
	p.Replayed = replayed
}

// Fields yields those that were too far off, of a mistake that has both values.
func (m Mistake) Fields() iter.Seq[*schema.Field] {
	return func(yield func(*schema.Field) bool) {
		form, found := m.Subject.schema(m.Part), false
		for i := range form.Fields() {
			if f := &form.Fields()[i]; !agree(f, m.tolerance(f), m.Predicted, m.Actual) {
				if found = true; !yield(f) {
					return
				}
			}
		}
		// Rounding may put a field that is at the very edge on the other side of it.
		if f := Differ(m.Part, form, m.Predicted, m.Actual); !found && f != nil {
			yield(f)
		}
	}
}

func (m Mistake) tolerance(f *schema.Field) float64 {
	switch {
	case m.Part.Tolerance > 0 || f.Class == schema.Discrete:
		return m.Part.Tolerance
	case f.Step > 0:
		return f.Step
	}
	return max(1, math.Abs(f.Float(m.Actual, 0))) / (1 << 16)
}

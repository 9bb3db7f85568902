package predict

import (
	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// press is the frame in which a player pressed something. Its tick may run some
// frames later, when hand and target have moved on; a shot must be judged as it was aimed.
type press struct {
	pending bool
	value   *schema.Value // the input then
	seen    float64       // the tick on screen then
}

// notice takes a frame's input, if that holds a press.
func (p *press) notice(spec *plan.ComponentSpec, value *schema.Value, seen float64) {
	for i := range spec.Lossless.Fields() {
		if f := &spec.Lossless.Fields()[i]; f.Pressed && !f.Value(value).IsZero() {
			p.pending, p.seen = true, seen
			spec.Copy(p.value, value)
			return
		}
	}
}

// spend gives a tick's input the held floats that it had at the press.
func (p *press) spend(spec *plan.ComponentSpec, value *schema.Value) {
	for _, f := range spec.Floats {
		if p.pending && !f.Pressed && !f.Summed {
			f.Set(value, f.Get(p.value))
		}
	}
	p.pending = false
}

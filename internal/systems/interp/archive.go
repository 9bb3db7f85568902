package interp

import (
	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// NewPast returns a history without samples.
func (r *Reader) NewPast() *Past { return &Past{reader: r} }

// Past is the samples of one entity on a server, as far back as lag compensation reaches. It has a client's timeline, so that both sides see the same.
type Past struct {
	reader *Reader
	timeline
}

// Add stores a copy of a sample that is newer than all others.
func (t *Past) Add(s Sample) {
	t.add(sample{Sample: s}, 0, s.Tick-t.reader.plan.Ticks(plan.MaxRewind))
}

// Recall writes a part as it is shown at a time. It reports false if the entity did not have it yet.
func (t *Past) Recall(p *plan.Part, tick float64, value *schema.Value) bool {
	return t.reader.recall(&t.timeline, p, tick, value)
}

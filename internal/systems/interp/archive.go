package interp

import (
	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// NewRewindHistory returns a history without samples.
func (r *Sampler) NewRewindHistory() *RewindHistory { return &RewindHistory{sampler: r} }

// RewindHistory is the samples of one entity on a server, as far back as lag compensation reaches. It has a client's timeline, so that both sides see the same.
type RewindHistory struct {
	sampler *Sampler
	timeline
}

// Add stores a copy of a sample that is newer than all others.
func (t *RewindHistory) Add(s Sample) {
	t.add(sample{Sample: s}, 0, s.Tick-t.sampler.plan.Ticks(plan.MaxRewind))
}

// Recall writes a part as it is shown at a time. It reports false if the entity did not have it yet.
func (t *RewindHistory) Recall(p *plan.ComponentSpec, tick float64, value *schema.Value) bool {
	return t.sampler.recall(&t.timeline, p, tick, value)
}

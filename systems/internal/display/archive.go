package display

import (
	"unsafe"

	"github.com/oyako-net/oyako/internal/drive"
	"github.com/oyako-net/oyako/internal/plan"
	"github.com/oyako-net/oyako/internal/schema"
)

// NewArchive is [drive.NewArchive].
func NewArchive(p *plan.Plan, env *schema.Env) drive.Archive { return newReader(p, env) }

func (r *reader) NewPast() drive.Past { return &past{reader: r} }

// past is a [drive.Past]. It has a client's timeline, so that both sides see the same.
type past struct {
	reader *reader
	timeline
}

func (t *past) Add(s drive.Sample) {
	t.add(sample{Sample: s}, 0, s.Tick-t.reader.plan.Ticks(plan.MaxRewind))
}

func (t *past) Recall(p *plan.Part, tick float64, value unsafe.Pointer) bool {
	return t.reader.recall(&t.timeline, p, tick, value)
}

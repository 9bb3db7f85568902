package inspect

import (
	"slices"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/internal/serverworld"
)

// markChecker finds the dormant entities that have changed without a mark. It copies
// them after each snapshot, and compares them with the copy before the next.
type markChecker struct {
	inst     *plan.Instance
	world    *serverworld.World
	dormant  worldCopy
	tags     []globalTag
	offences offenceList
	stale    bool // a snapshot has begun since the copy was taken
}

// globalTag is whether a dormant entity had systems.Global, which is local but says who is sent the entity.
type globalTag struct {
	id  uint32
	had bool
}

func newMarkChecker(inst *plan.Instance, world *serverworld.World) *markChecker {
	c := &markChecker{inst: inst, world: world, dormant: worldCopy{world: inst.World, schemaFor: dormantSchema}}
	c.take()
	return c
}

func dormantSchema(m *plan.Meta, spec *plan.ComponentSpec) *schema.Schema {
	if !m.Dormant {
		return nil
	}
	return spec.Lossless
}

func (c *markChecker) enterStage(stage plan.Stage) {
	switch {
	case stage == plan.Capturing:
		c.compare()
		c.stale = true
	case c.stale:
		c.take()
		c.stale = false
	}
}

func (c *markChecker) take() {
	c.dormant.take(newEnv())
	c.tags = c.tags[:0]
	for e := range replicatedEntities(c.inst.World) {
		if m := plan.MetaOf(e); m.Dormant {
			c.tags = append(c.tags, globalTag{m.ID, e.HasComponent(plan.GlobalType)})
		}
	}
}

func (c *markChecker) compare() {
	changes := c.dormant.diff(false)
	for _, tag := range c.tags {
		if e, ok := c.world.Entry(tag.id); ok && e.HasComponent(plan.GlobalType) != tag.had {
			changes = append(changes, change{tag.id, "systems.Global", "", presence(tag.had), presence(!tag.had)})
		}
	}
	for _, found := range changes {
		e, ok := c.world.Entry(found.id)
		if !ok || plan.MetaOf(e).Marked || !needsMark(plan.MetaOf(e).Kind, found) {
			continue
		}
		o := Offence{
			Rule: Marked, Tick: c.inst.Pass.Tick, Entity: ecs.NetID(found.id),
			Component: found.component, Field: found.field, First: found.before, Second: found.after,
		}
		o.sanitize()
		if entry := c.offences.entry(o); entry != nil {
			entry.Count++
		}
	}
}

// needsMark reports false for a new value of a ClientSimulated component, which no snapshot
// would carry in any case, unless interest depends on it.
func needsMark(kind *plan.Kind, found change) bool {
	i := slices.IndexFunc(kind.Specs, func(spec *plan.ComponentSpec) bool { return spec.Name == found.component })
	if i < 0 || found.field == "" {
		return true
	}
	spec := kind.Specs[i]
	return spec.Authority != plan.ClientSimulated || spec.Position != nil || spec.InterestGroup != nil || spec.Parent != nil
}

func presence(has bool) string {
	if has {
		return present
	}
	return absent
}

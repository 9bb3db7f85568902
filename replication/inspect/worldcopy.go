package inspect

import (
	"iter"
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// worldCopy holds some of a world's components as they were at one moment, to compare the world with later.
type worldCopy struct {
	world donburi.World
	env   *schema.Env
	// schemaFor returns the schema to copy a component by, or nil to leave it out.
	schemaFor func(*plan.Meta, *plan.ComponentSpec) *schema.Schema

	components []componentCopy
	rows       delta.Row // the components' rows, end to end
	scratch    delta.Row // what capture last returned
}

// componentCopy is one component of one entity in a worldCopy.
type componentCopy struct {
	entity donburi.Entity
	id     uint32
	spec   *plan.ComponentSpec
	schema *schema.Schema
	row    delta.Row // in the memory of worldCopy.rows
}

// change is a difference between a worldCopy and the world.
type change struct {
	id               uint32
	component, field string
	before, after    string
}

// newEnv returns an env apart from the game's, so that copying counts no faults. Copied references stay in
// one world, so it numbers entities as it meets them.
func newEnv() *schema.Env {
	entities, numbers := []uint64{uint64(donburi.Null)}, map[uint64]uint32{uint64(donburi.Null): 0}
	return &schema.Env{
		FromWire: func(n uint32) uint64 { return entities[n] },
		ToWire: func(entity uint64) uint32 {
			if _, ok := numbers[entity]; !ok {
				numbers[entity] = uint32(len(entities))
				entities = append(entities, entity)
			}
			return numbers[entity]
		},
	}
}

func (w *worldCopy) selected() iter.Seq2[*donburi.Entry, componentCopy] {
	return func(yield func(*donburi.Entry, componentCopy) bool) {
		for e := range replicatedEntities(w.world) {
			m := plan.MetaType.Get(e)
			for spec := range specsOf(e) {
				if s := w.schemaFor(m, spec); s != nil && !yield(e, componentCopy{entity: e.Entity(), id: m.ID, spec: spec, schema: s}) {
					return
				}
			}
		}
	}
}

func (w *worldCopy) take(env *schema.Env) {
	w.env = env
	w.components, w.rows.Lanes, w.rows.Blobs = w.components[:0], w.rows.Lanes[:0], w.rows.Blobs[:0]
	for e, c := range w.selected() {
		row := w.capture(e, c)
		lane, blob := len(w.rows.Lanes), len(w.rows.Blobs)
		w.rows.Lanes = append(w.rows.Lanes, row.Lanes...)
		w.rows.Blobs = append(w.rows.Blobs, row.Blobs...)
		c.row = delta.Row{Lanes: w.rows.Lanes[lane:], Blobs: w.rows.Blobs[blob:]}
		w.components = append(w.components, c)
	}
}

func (w *worldCopy) capture(e *donburi.Entry, c componentCopy) delta.Row {
	lanes, blobs := len(c.schema.Lanes()), len(c.schema.BlobLimits())
	w.scratch = delta.Row{Lanes: slices.Grow(w.scratch.Lanes[:0], lanes)[:lanes], Blobs: slices.Grow(w.scratch.Blobs[:0], blobs)[:blobs]}
	c.schema.Capture(w.env, c.spec.ValueIn(e), w.scratch)
	return w.scratch
}

// diff lists how the world differs from the copy. With restore, it also writes the copied values back.
func (w *worldCopy) diff(restore bool) (changes []change) {
	for _, c := range w.components {
		e, ok := plan.Entry(w.world, c.entity)
		if !ok || plan.MetaOf(e) == nil || plan.MetaOf(e).PendingDespawn {
			changes = append(changes, change{c.id, "", "", present, absent})
		} else if !e.HasComponent(c.spec.Type) {
			changes = append(changes, change{c.id, c.spec.Name, "", present, absent})
		} else if now := w.capture(e, c); !now.Equal(c.row) {
			changes = append(changes, w.fieldChanges(e, c, now)...)
			if restore {
				c.schema.Apply(w.env, c.spec.ValueIn(e), c.row)
			}
		}
	}
	return append(slices.Compact(changes), w.additions()...) // an entity that has gone is listed once
}

func (w *worldCopy) fieldChanges(e *donburi.Entry, c componentCopy, now delta.Row) (changes []change) {
	then, old := c.row, c.spec.NewValue()
	c.schema.Apply(w.env, old, then)
	lane, blob := 0, 0
	for i, extent := range c.schema.Extents() {
		same := slices.Equal(then.Lanes[lane:lane+extent.Lanes], now.Lanes[lane:lane+extent.Lanes])
		lane += extent.Lanes
		if extent.Lanes == 0 {
			same = then.Blobs[blob] == now.Blobs[blob]
			blob++
		}
		if f := &c.schema.Fields()[i]; !same {
			changes = append(changes, change{c.id, c.spec.Name, f.Name, formatValue(w.world, f.Value(old)), formatValue(w.world, f.Value(c.spec.ValueIn(e)))})
		}
	}
	return changes
}

// additions lists the selected components that the world has and the copy lacks.
func (w *worldCopy) additions() (changes []change) {
	next := 0 // where the next component is in the copy, if the order has not changed
	for _, c := range w.selected() {
		same := func(old componentCopy) bool { return old.entity == c.entity && old.spec == c.spec }
		if next < len(w.components) && same(w.components[next]) {
			next++
		} else if i := slices.IndexFunc(w.components, same); i >= 0 {
			next = i + 1
		} else {
			changes = append(changes, change{c.id, c.spec.Name, "", absent, present})
		}
	}
	return changes
}

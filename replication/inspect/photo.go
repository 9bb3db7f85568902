package inspect

import (
	"iter"
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// photo is some components of a world at one moment, without loss.
type photo struct {
	world donburi.World
	env   *schema.Env
	// frame returns the schema in which a component is in the picture, or nil if it is not.
	frame func(*plan.Meta, *plan.ComponentSpec) *schema.Schema

	shots []shot
	rows  delta.Row // of the shots, end to end
	spare delta.Row
}

type shot struct {
	entity     donburi.Entity
	id         uint32
	spec       *plan.ComponentSpec
	schema     *schema.Schema
	lane, blob int
}

// change is a difference between a photo and the world.
type change struct {
	id                     uint32
	component, field       string
	photographed, existing string
}

// newEnv returns an env of its own, so that photos count no faults. References stay in one world, so any numbering will do.
func newEnv() *schema.Env {
	entities, numbers := []uint64{uint64(donburi.Null)}, map[uint64]uint32{uint64(donburi.Null): 0}
	return &schema.Env{
		FromWire: func(n uint32) uint64 { return entities[n] },
		ToWire: func(entity uint64) uint32 {
			if _, ok := numbers[entity]; !ok {
				numbers[entity], entities = uint32(len(entities)), append(entities, entity)
			}
			return numbers[entity]
		},
	}
}

func (p *photo) framed() iter.Seq2[*donburi.Entry, shot] {
	return func(yield func(*donburi.Entry, shot) bool) {
		for e := range replicated(p.world) {
			m := plan.MetaType.Get(e)
			for spec := range partsOf(e) {
				if s := p.frame(m, spec); s != nil && !yield(e, shot{entity: e.Entity(), id: m.ID, spec: spec, schema: s}) {
					return
				}
			}
		}
	}
}

func (p *photo) take(env *schema.Env) {
	p.env, p.shots, p.rows.Lanes, p.rows.Blobs = env, p.shots[:0], p.rows.Lanes[:0], p.rows.Blobs[:0]
	for e, s := range p.framed() {
		s.lane, s.blob = len(p.rows.Lanes), len(p.rows.Blobs)
		row := p.capture(e, s)
		p.shots, p.rows.Lanes, p.rows.Blobs = append(p.shots, s), append(p.rows.Lanes, row.Lanes...), append(p.rows.Blobs, row.Blobs...)
	}
}

func (p *photo) capture(e *donburi.Entry, s shot) delta.Row {
	lanes, blobs := len(s.schema.Lanes()), len(s.schema.BlobLimits())
	p.spare = delta.Row{Lanes: slices.Grow(p.spare.Lanes[:0], lanes)[:lanes], Blobs: slices.Grow(p.spare.Blobs[:0], blobs)[:blobs]}
	s.schema.Capture(p.env, s.spec.ValueIn(e), p.spare)
	return p.spare
}

func (p *photo) row(s shot) delta.Row {
	return delta.Row{Lanes: p.rows.Lanes[s.lane:][:len(s.schema.Lanes())], Blobs: p.rows.Blobs[s.blob:][:len(s.schema.BlobLimits())]}
}

// changes lists what has become of the photo's components. If undo is set, values are put back.
func (p *photo) changes(undo bool) (changes []change) {
	for _, s := range p.shots {
		e, ok := plan.Entry(p.world, s.entity)
		if !ok || plan.MetaOf(e) == nil || plan.MetaOf(e).PendingDespawn {
			changes = append(changes, change{s.id, "", "", present, absent})
		} else if !e.HasComponent(s.spec.Type) {
			changes = append(changes, change{s.id, s.spec.Name, "", present, absent})
		} else if now := p.capture(e, s); !now.Equal(p.row(s)) {
			if changes = append(changes, p.fieldChanges(e, s, now)...); undo {
				s.schema.Apply(p.env, s.spec.ValueIn(e), p.row(s))
			}
		}
	}
	return slices.Compact(changes)
}

func (p *photo) fieldChanges(e *donburi.Entry, s shot, now delta.Row) (changes []change) {
	then, old, lane, blob := p.row(s), s.spec.NewValue(), 0, 0
	s.schema.Apply(p.env, old, then)
	for i, extent := range s.schema.Extents() {
		same := slices.Equal(then.Lanes[lane:lane+extent.Lanes], now.Lanes[lane:lane+extent.Lanes])
		if lane += extent.Lanes; extent.Lanes == 0 {
			same, blob = then.Blobs[blob] == now.Blobs[blob], blob+1
		}
		if f := &s.schema.Fields()[i]; !same {
			changes = append(changes, change{s.id, s.spec.Name, f.Name, show(p.world, f.Value(old)), show(p.world, f.Value(s.spec.ValueIn(e)))})
		}
	}
	return changes
}

// additions lists the components that the photo lacks, though they would be in it now.
func (p *photo) additions() (changes []change) {
	next := 0 // where the shot is, if the order has not changed
	for _, s := range p.framed() {
		same := func(old shot) bool { return old.entity == s.entity && old.spec == s.spec }
		if next < len(p.shots) && same(p.shots[next]) {
			next++
		} else if i := slices.IndexFunc(p.shots, same); i >= 0 {
			next = i + 1
		} else {
			changes = append(changes, change{s.id, s.spec.Name, "", absent, present})
		}
	}
	return changes
}

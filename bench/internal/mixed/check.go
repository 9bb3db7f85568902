package mixed

import (
	"fmt"
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/bench/internal/blend"
	"github.com/oyako-net/oyako/bench/internal/crowd"
	"github.com/oyako-net/oyako/components"
	"github.com/oyako-net/oyako/ecs"
)

// allComponents gives the bits of labels.has their meaning.
var allComponents = slices.Concat(crowd.Components, []donburi.IComponentType{name, target, place, rotation, shot, prop, chest, marked})

// key names one of the server's entities, also after it has been despawned.
type key struct {
	entity donburi.Entity
	id     ecs.NetID // 0 unless Oyako replicates the world
}

func keyOf(e *donburi.Entry) key { return key{e.Entity(), ecs.ID(e)} }

// values is a copy of all that an entity has. What it lacks is zero.
type values struct {
	key, target key
	labels
	walker   crowd.Walker
	place    components.Vec3
	rotation components.Quat
}

// labels are the values that must arrive exactly, beyond a walker's.
type labels struct {
	has           uint16 // a bit for each of allComponents
	damage, model uint8
	items         uint32 // a hash
	name          string
}

func valuesOf(e *donburi.Entry) values {
	v := values{
		key: keyOf(e),
		labels: labels{
			damage: get(e, shot).Damage, model: get(e, prop).Model, items: hash(get(e, chest).Items), name: get(e, name).Text,
		},
		walker: crowd.Walker{
			Position: get(e, crowd.Position), Velocity: get(e, crowd.Velocity), Heading: get(e, crowd.Heading),
			Health: get(e, crowd.Health), Animation: get(e, crowd.Animation),
		},
		place:    get(e, place).At,
		rotation: get(e, rotation).Quat,
	}
	for i, c := range allComponents {
		if e.HasComponent(c) {
			v.has |= 1 << i
		}
	}
	if other, ok := ecs.Entry(e.World, get(e, target).Entity); ok {
		v.target = keyOf(other)
	}
	return v
}

// get returns a component's value, or zero if the entity lacks it.
func get[T any](e *donburi.Entry, c *donburi.ComponentType[T]) (value T) {
	if e.HasComponent(c) {
		return *c.Get(e)
	}
	return value
}

func hash(items []Item) (h uint32) {
	for _, item := range items {
		h = (h ^ uint32(item.Type)<<8 ^ uint32(item.Count)) * 16777619
	}
	return h
}

// appendValues appends the values of every entity. An entity keeps its index, and a shot takes that of the one it replaces.
func (s *simulation) appendValues(dst []values) []values {
	for _, e := range s.lasting {
		dst = append(dst, valuesOf(e))
	}
	for _, e := range s.shots {
		dst = append(dst, valuesOf(e))
	}
	return dst
}

// view is a client's world, as the check sees it.
type view struct {
	entities int
	// find returns the client's copy of one of the server's entities, or nil.
	find func(key) *donburi.Entry
}

// check returns an error unless the view is what the server had a fraction of the way from one tick to the next.
// Spawns, despawns and tags take effect at their tick.
func (v view) check(before, after []values, fraction float64) error {
	if v.entities != len(before) {
		return fmt.Errorf("there are %d entities, but the client has %d", len(before), v.entities)
	}
	for i := range before {
		from, to := &before[i], &after[i]
		if to.key != from.key {
			to = from // a shot at its last tick stands still
		}
		if err := v.checkEntity(from, to, fraction); err != nil {
			return fmt.Errorf("entity %d: %w", from.key.entity.Id(), err)
		}
	}
	return nil
}

func (v view) checkEntity(from, to *values, fraction float64) error {
	e := v.find(from.key)
	if e == nil {
		return fmt.Errorf("the client lacks %+v", *from)
	}
	got := valuesOf(e)
	if got.labels != from.labels {
		return fmt.Errorf("%+v was shown as %+v", from.labels, got.labels)
	}
	if e.HasComponent(target) {
		if want := v.find(from.target); want == nil || want.Entity() != got.target.entity {
			return fmt.Errorf("its target is not the client's copy of entity %d", from.target.entity.Id())
		}
	}
	if e.HasComponent(place) {
		return checkBody(from, to, fraction, &got)
	}
	return from.walker.CheckBetween(to.walker, fraction, got.walker)
}

func checkBody(from, to *values, fraction float64, got *values) error {
	at, near := blend.Vec3(from.place, to.place, fraction), crowd.Blended.Near
	if !near(at.X, got.place.X) || !near(at.Y, got.place.Y) || !near(at.Z, got.place.Z) {
		return fmt.Errorf("its place %v was shown as %v", at, got.place)
	}
	want := blend.Quat(from.rotation, to.rotation, fraction)
	if !blend.SameRotation(want, got.rotation, rotationBits) {
		return fmt.Errorf("its rotation %v was shown as %v", want, got.rotation)
	}
	return nil
}

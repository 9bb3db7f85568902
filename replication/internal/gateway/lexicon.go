package gateway

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/codec/pack"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// lexicon is a game as its plain clients know it. It is immutable.
type lexicon struct {
	plan       *plan.Plan     // see [muted]
	parts      [][]*component // by the index of the kind and of the component
	components map[string]int // indices
	messages   map[string]message
	schema     msgpack.RawMessage
}

type component struct {
	*plan.ComponentSpec
	fields []*field
	byName map[string]int
}

type message struct {
	*plan.Message
	named *pack.Type
}

func named(t reflect.Type) (*pack.Type, error) {
	packed, err := pack.Inspect(t, reflect.TypeFor[donburi.Entity]())
	packed.Named = true
	return packed, err
}

func newLexicon(game *ecs.Game) (*lexicon, error) {
	original, err := plan.Of(game)
	if err != nil {
		return nil, err
	}
	p := muted(original)
	l := &lexicon{plan: p, components: map[string]int{}, messages: map[string]message{}}
	for _, c := range p.Components {
		l.components[c.Name] = c.Index
	}
	for _, kind := range p.Kinds {
		parts := make([]*component, len(kind.Specs))
		for i, spec := range kind.Specs {
			if kind.Index > 0 && spec == p.Kinds[0].Specs[i] {
				parts[i] = l.parts[0][i]
			} else if parts[i], err = newComponent(spec); err != nil {
				return nil, err
			}
		}
		l.parts = append(l.parts, parts)
	}
	for _, m := range p.Messages {
		packed, _ := named(m.Type) // the game has checked it
		l.messages[m.Name] = message{m, packed}
	}
	l.schema, err = l.describe(p)
	return l, err
}

func newComponent(spec *plan.ComponentSpec) (*component, error) {
	c := &component{ComponentSpec: spec, byName: map[string]int{}}
	for i := range spec.Lossless.Fields() {
		f, err := newField(spec, i)
		if err != nil {
			return nil, fmt.Errorf("%s cannot travel in the plain encoding: %w", spec.Lossless.Fields()[i].Name, err)
		}
		c.fields, c.byName[f.name] = append(c.fields, f), i
	}
	return c, nil
}

// muted returns a plan that is the same on the wire, but under which a client predicts
// and smooths nothing, and runs none of the game's systems or hooks.
func muted(original *plan.Plan) *plan.Plan {
	p := *original
	p.Kinds, p.Systems, p.ByID = nil, nil, slices.Clone(p.ByID)
	parts := map[*plan.ComponentSpec]*plan.ComponentSpec{}
	for _, k := range original.Kinds {
		kind := *k
		kind.Specs, kind.Local = nil, [len(k.Local)][]donburi.IComponentType{}
		for _, old := range k.Specs {
			if parts[old] == nil {
				spec := *old
				spec.Predicted, spec.Latest, spec.ComponentOptions = false, true, plan.ComponentOptions{Simulate: old.Simulate, RewindWindow: old.RewindWindow, SendEvery: old.SendEvery}
				parts[old] = &spec
			}
			kind.Specs = append(kind.Specs, parts[old])
		}
		if p.Kinds = append(p.Kinds, &kind); kind.Tag != nil {
			p.ByID[kind.Tag.Id()].Kind = &kind
		}
	}
	return &p
}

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

// gameSchema is a game as its plain clients know it. It is immutable.
type gameSchema struct {
	plan           *plan.Plan     // from [passivePlan]
	byKind         [][]*component // by the index of the kind and of the component
	componentIndex map[string]int // by name
	messages       map[string]message
	events         [newestVersion + 1]msgpack.RawMessage // the schema event, encoded, by version
}

// component is a component spec, with its fields as the open protocol carries them.
type component struct {
	*plan.ComponentSpec
	fields []*field
	byName map[string]int // indices into fields
}

// message is a type of message, with its encoding in the open protocol.
type message struct {
	*plan.Message
	named *pack.Type
}

// namedEncoding returns the open protocol's encoding of a type, in which a struct is a map by field name.
func namedEncoding(t reflect.Type) (*pack.Type, error) {
	packed, err := pack.Compile(t, reflect.TypeFor[donburi.Entity]())
	packed.Named = true
	return packed, err
}

func newGameSchema(game *ecs.Game) (*gameSchema, error) {
	original, err := plan.Of(game)
	if err != nil {
		return nil, err
	}
	p := passivePlan(original)
	g := &gameSchema{plan: p, componentIndex: map[string]int{}, messages: map[string]message{}}
	for _, c := range p.Components {
		g.componentIndex[c.Name] = c.Index
	}
	for _, kind := range p.Kinds {
		components := make([]*component, len(kind.Specs))
		for i, spec := range kind.Specs {
			if kind.Index > 0 && spec == p.Kinds[0].Specs[i] {
				components[i] = g.byKind[0][i] // the kind does not override it
				continue
			}
			components[i], err = newComponent(spec)
			if err != nil {
				return nil, err
			}
		}
		g.byKind = append(g.byKind, components)
	}
	for _, m := range p.Messages {
		packed, _ := namedEncoding(m.Type) // the game has checked it
		g.messages[m.Name] = message{m, packed}
	}
	for version := 1; version <= newestVersion && err == nil; version++ {
		g.events[version], err = g.encodeEvent(original, version)
	}
	return g, err
}

func newComponent(spec *plan.ComponentSpec) (*component, error) {
	c := &component{ComponentSpec: spec, byName: map[string]int{}}
	for i := range spec.Lossless.Fields() {
		f, err := newField(spec, i)
		if err != nil {
			return nil, fmt.Errorf("%s cannot travel in the plain encoding: %w", spec.Lossless.Fields()[i].Name, err)
		}
		c.fields = append(c.fields, f)
		c.byName[f.name] = i
	}
	return c, nil
}

// passivePlan returns a plan that is the same on the wire, but under which a client predicts
// and smooths nothing, and runs none of the game's systems or hooks.
func passivePlan(original *plan.Plan) *plan.Plan {
	p := *original
	p.Kinds, p.Systems, p.ByID = nil, nil, slices.Clone(p.ByID)
	copies := map[*plan.ComponentSpec]*plan.ComponentSpec{}
	for _, k := range original.Kinds {
		kind := *k
		kind.Specs, kind.Local = nil, [len(k.Local)][]donburi.IComponentType{}
		for _, old := range k.Specs {
			if copies[old] == nil {
				spec := *old
				spec.Predicted, spec.Latest = false, true
				spec.ComponentOptions = plan.ComponentOptions{Simulate: old.Simulate, RewindWindow: old.RewindWindow, SendEvery: old.SendEvery}
				copies[old] = &spec
			}
			kind.Specs = append(kind.Specs, copies[old])
		}
		p.Kinds = append(p.Kinds, &kind)
		if kind.Tag != nil {
			p.ByID[kind.Tag.Id()].Kind = &kind
		}
	}
	return &p
}

package gateway

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/codec/pack"
	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// gameSchema is a game as its plain clients know it. It is immutable.
type gameSchema struct {
	plan           *plan.Plan     // from [passivePlan]
	byKind         [][]*component // by the index of the kind and of the component
	componentIndex map[string]int // by name
	messages       map[string]message
	event          msgpack.RawMessage // the schema event, encoded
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
	g.event, err = g.encodeEvent()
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

type table = map[string]any

// The schema event's names for some constants.
var (
	writers    = [...]string{plan.ServerAuthoritative: "server", plan.ClientAuthoritative: "owner", plan.ClientSimulated: "simulated", plan.Input: "input"}
	audiences  = [...]string{schema.Everyone: "everyone", schema.Owner: "owner", schema.Others: "others"}
	deliveries = [...]string{plan.Ordered: "ordered", plan.Unordered: "unordered", plan.Unreliable: "unreliable", plan.Sequenced: "sequenced"}
)

// encodeEvent encodes the schema event.
func (g *gameSchema) encodeEvent() (msgpack.RawMessage, error) {
	p := g.plan
	components, kinds, messages := table{}, table{}, table{}
	for _, c := range g.byKind[0] {
		components[c.Name] = c.describe()
	}
	for _, k := range p.Kinds[1:] {
		has, overrides := []string{}, table{}
		for _, t := range k.Has {
			has = append(has, p.Lookup(t).Component.Name)
		}
		for i, c := range g.byKind[k.Index] {
			if c != g.byKind[0][i] {
				overrides[c.Name] = c.describe()
			}
		}
		kinds[k.Name] = table{"has": has, "overrides": overrides, "reliable": k.Reliable, "clientSpawns": k.ClientSpawnLimit}
	}
	for name, m := range g.messages {
		messages[name] = table{"delivery": deliveries[m.Delivery], "value": m.named.Outline()}
	}
	return msgpack.Marshal(table{
		"type": "schema", "version": version, "game": p.Name,
		"tickRate": p.TickRate, "sendRate": p.SendRate, "clientSendRate": p.ClientSendRate,
		"components": components, "kinds": kinds, "messages": messages,
	})
}

// fieldSchema describes a field in the schema event.
type fieldSchema struct {
	pack.Outline `msgpack:",inline"`
	Min          *float64 `msgpack:"min,omitempty"`
	Max          *float64 `msgpack:"max,omitempty"`
	Step         float64  `msgpack:"step,omitempty"`
	Turn         float64  `msgpack:"turn,omitempty"`
	MaxLen       int      `msgpack:"maxLen,omitempty"`
	Quaternion   bool     `msgpack:"quaternion,omitempty"`
	Audience     string   `msgpack:"audience,omitempty"`
	Pressed      bool     `msgpack:"pressed,omitempty"`
	Summed       bool     `msgpack:"summed,omitempty"`
}

func (c *component) describe() table {
	fields := table{}
	for _, f := range c.fields {
		s := fieldSchema{
			Outline: *f.named.Outline(), Step: f.Step, Turn: f.Turn, MaxLen: int(f.limits["maxlen"]),
			Quaternion: f.Class == schema.Quaternion, Pressed: f.Pressed, Summed: f.Summed,
		}
		if least, ok := f.limits["min"]; ok {
			s.Min = &least
		}
		if most, ok := f.limits["max"]; ok {
			s.Max = &most
		}
		if f.Audience != schema.Everyone {
			s.Audience = audiences[f.Audience]
		}
		fields[f.name] = s
	}
	return table{"writer": writers[c.Authority], "audience": audiences[c.Audience], "resource": c.Resource, "fields": fields}
}

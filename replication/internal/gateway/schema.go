package gateway

import (
	"github.com/vmihailenco/msgpack/v5"

	"github.com/oyako-net/oyako/internal/codec/pack"
	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

type table = map[string]any

var (
	writers    = [...]string{plan.Server: "server", plan.Client: "owner", plan.Simulated: "simulated", plan.Input: "input"}
	audiences  = [...]string{schema.Everyone: "everyone", schema.Owner: "owner", schema.Others: "others"}
	deliveries = [...]string{plan.Ordered: "ordered", plan.Unordered: "unordered", plan.Unreliable: "unreliable", plan.Sequenced: "sequenced"}
)

// describe encodes the schema event.
func (l *lexicon) describe(p *plan.Plan) (msgpack.RawMessage, error) {
	components, kinds, messages := table{}, table{}, table{}
	for _, c := range l.parts[0] {
		components[c.Name] = c.describe()
	}
	for _, k := range p.Kinds[1:] {
		has, overrides := []string{}, table{}
		for _, t := range k.Has {
			has = append(has, p.Lookup(t).Component.Name)
		}
		for i, c := range l.parts[k.Index] {
			if c != l.parts[0][i] {
				overrides[c.Name] = c.describe()
			}
		}
		kinds[k.Name] = table{"has": has, "overrides": overrides, "reliable": k.Reliable, "clientSpawns": k.ClientSpawnLimit}
	}
	for name, m := range l.messages {
		messages[name] = table{"delivery": deliveries[m.Delivery], "value": m.named.Outline()}
	}
	return msgpack.Marshal(table{
		"type": "schema", "version": version, "game": p.Name,
		"tickRate": p.TickRate, "sendRate": p.SendRate, "clientSendRate": p.ClientSendRate,
		"components": components, "kinds": kinds, "messages": messages,
	})
}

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

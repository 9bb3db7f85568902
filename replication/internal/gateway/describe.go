package gateway

import (
	"cmp"
	"slices"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/oyako-net/oyako/internal/codec/pack"
	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// This file writes the schema event.

type table = map[string]any

// The schema event's names for some constants.
var (
	writers    = [...]string{plan.ServerAuthoritative: "server", plan.ClientAuthoritative: "owner", plan.ClientSimulated: "simulated", plan.Input: "input"}
	audiences  = [...]string{schema.Everyone: "everyone", schema.Owner: "owner", schema.Others: "others"}
	deliveries = [...]string{plan.Ordered: "ordered", plan.Unordered: "unordered", plan.Unreliable: "unreliable", plan.Sequenced: "sequenced"}
)

// encodeEvent encodes the schema event. It needs the game's own plan, which says how components are shown.
func (g *gameSchema) encodeEvent(p *plan.Plan, version int) (msgpack.RawMessage, error) {
	components, kinds, messages := table{}, table{}, table{}
	for _, c := range g.byKind[0] {
		components[c.Name] = c.describe(p.Kinds[0].Specs[c.Index], version)
	}
	for _, k := range p.Kinds[1:] {
		has, overrides := []string{}, table{}
		for _, t := range k.Has {
			has = append(has, p.Lookup(t).Component.Name)
		}
		for i, c := range g.byKind[k.Index] {
			if c != g.byKind[0][i] {
				overrides[c.Name] = c.describe(k.Specs[i], version)
			}
		}
		kinds[k.Name] = table{"has": has, "overrides": overrides, "reliable": k.Reliable, "clientSpawns": k.ClientSpawnLimit}
	}
	for name, m := range g.messages {
		messages[name] = table{"delivery": deliveries[m.Delivery], "value": m.named.Outline()}
	}
	event := table{
		"type": "schema", "version": version, "game": p.Name,
		"tickRate": p.TickRate, "sendRate": p.SendRate, "clientSendRate": p.ClientSendRate,
		"components": components, "kinds": kinds, "messages": messages,
	}
	if version >= 2 {
		event["maxLead"], event["lagCompensated"] = maxLead(p), p.LagCompensated
	}
	return msgpack.Marshal(event)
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
	// From version 2 on.
	Origin  float64 `msgpack:"origin,omitempty"`
	Stepped bool    `msgpack:"stepped,omitempty"`
}

// describe describes a component. Declared is its spec in the game's own plan.
func (c *component) describe(declared *plan.ComponentSpec, version int) table {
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
		if version >= 2 {
			s.Origin = f.Origin
			s.Stepped = slices.ContainsFunc(declared.Stepped, func(r plan.FloatRange) bool { return slices.Contains(fieldNames(declared, r), f.name) })
		}
		fields[f.name] = s
	}
	description := table{"writer": writers[c.Authority], "audience": audiences[c.Audience], "resource": c.Resource, "fields": fields}
	if version >= 2 {
		describeDisplay(declared, description)
	}
	return description
}

// describeDisplay adds to a component's description how the game has asked for it to be predicted and shown.
func describeDisplay(spec *plan.ComponentSpec, description table) {
	teleports := []table{}
	for _, t := range spec.Teleports {
		teleports = append(teleports, table{"fields": fieldNames(spec, t.Position), "distance": t.Distance})
	}
	description["teleports"] = teleports
	description["predicted"] = spec.Predicted
	description["tolerance"] = spec.Tolerance
	description["halfLife"] = cmp.Or(spec.FadeHalfLife, plan.DefaultFade).Seconds()
	description["display"] = displayOf(spec)
}

// displayOf returns the nearest of the protocol's three modes of display. What the game
// extrapolates or chases is interpolated, unless its changes come too seldom for that.
func displayOf(spec *plan.ComponentSpec) string {
	switch {
	case spec.Latest:
		return "latest"
	case spec.ShowsNewest && (spec.SendEvery > 1 || len(spec.Motions)+len(spec.Chases) == 0):
		return "smoothed"
	}
	return "interpolated"
}

// fieldNames returns the protocol's names of the fields that hold some floats.
func fieldNames(spec *plan.ComponentSpec, floats plan.FloatRange) (names []string) {
	for _, f := range spec.Floats[floats.From:floats.To] {
		names = append(names, pathOf(spec, f.Field))
	}
	return slices.Compact(names)
}

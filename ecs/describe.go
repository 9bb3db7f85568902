package ecs

import (
	"fmt"

	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// describe lists what a server and a client must agree on. It leaves out display options, which may differ.
func (c *compiler) describe() {
	add := func(subject, detail string) {
		c.Description = append(c.Description, plan.DescriptionLine{Subject: subject, Detail: detail})
	}
	add("the game's name", c.Name)
	add("the tick rate", fmt.Sprint(c.TickRate))
	add("the send rate", fmt.Sprint(c.SendRate))
	if c.HasFamilies {
		add("the use of systems.Parent or Attach", "declared")
	}
	for _, k := range c.Kinds {
		suffix := ""
		if k.Index > 0 {
			add("kind "+k.Name, fmt.Sprintf("declared, with %d for each client to spawn", k.ClientSpawnLimit))
			suffix = " in kind " + k.Name
		}
		for i, spec := range k.Specs {
			if k.Index > 0 && spec == c.Kinds[0].Specs[i] {
				continue
			}
			add("component "+spec.Name+suffix, describeSpec(spec))
			for n, f := range spec.Lossless.Fields() {
				add("field "+f.Name+suffix, fmt.Sprintf("%s, at position %d", f.Encoding, n+1))
			}
		}
	}
	for _, m := range c.Messages {
		add("message "+m.Name, fmt.Sprintf("%s, %s on channel %d", m.Packed, deliveries[m.Delivery], m.Channel))
	}
}

func describeSpec(spec *plan.ComponentSpec) string {
	text := [...]string{"ServerAuthoritative", "ClientAuthoritative", "ClientSimulated", "an input"}[spec.Authority]
	if spec.Authority != plan.Input {
		text += [...]string{"", ", OwnerOnly", ", OthersOnly"}[spec.Audience]
	}
	if spec.Predicted {
		text += ", Predicted"
	}
	if spec.PredictedByAll {
		text += "ByAll"
	}
	if spec.IsSharedInput() {
		text += ", Shared"
	}
	if spec.Interactive {
		text += ", Interactive"
	}
	if spec.Simulate != nil {
		text += ", with a step function"
	}
	if spec.RewindWindow > 0 {
		text += ", LagCompensated"
	}
	if spec.Resource {
		text += ", a resource"
	}
	return text
}

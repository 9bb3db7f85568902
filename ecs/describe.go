package ecs

import (
	"fmt"

	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// describe lists what a server and a client must agree on. How things are shown is each side's own affair.
func (c *compiler) describe() {
	add := func(subject, detail string) {
		c.Description = append(c.Description, plan.DescriptionLine{Subject: subject, Detail: detail})
	}
	add("the game's name", c.Name)
	add("the tick rate", fmt.Sprint(c.TickRate))
	add("the send rate", fmt.Sprint(c.SendRate))
	for _, k := range c.Kinds {
		suffix := ""
		if k.Index > 0 {
			add("kind "+k.Name, fmt.Sprintf("declared, with %d for each client to spawn", k.ClientSpawnLimit))
			suffix = " in kind " + k.Name
		}
		for i, p := range k.Specs {
			if k.Index > 0 && p == c.Kinds[0].Specs[i] {
				continue
			}
			add("component "+p.Name+suffix, describeSpec(p))
			for n, f := range p.Lossless.Fields() {
				add("field "+f.Name+suffix, fmt.Sprintf("%s, at position %d", f.Encoding, n+1))
			}
		}
	}
	for _, m := range c.Messages {
		add("message "+m.Name, fmt.Sprintf("%s, %s on channel %d", m.Packed, deliveries[m.Delivery], m.Channel))
	}
}

func describeSpec(p *plan.ComponentSpec) string {
	text := [...]string{"ServerAuthoritative", "ClientAuthoritative", "ClientSimulated", "an input"}[p.Authority]
	if p.Authority != plan.Input {
		text += [...]string{"", ", OwnerOnly", ", OthersOnly"}[p.Audience]
	}
	if p.Predicted {
		text += ", Predicted"
	}
	if p.Interactive {
		text += ", Interactive"
	}
	if p.Simulate != nil {
		text += ", with a step function"
	}
	if p.RewindWindow > 0 {
		text += ", LagCompensated"
	}
	if p.Resource {
		text += ", a resource"
	}
	return text
}

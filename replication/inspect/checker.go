package inspect

import (
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// checker finds the systems that break a [Rule].
//
// It runs shared systems twice by replaying a tick twice. Games already have to bear
// replays, so no sound plays again, and no entity or message is doubled.
type checker struct {
	*guest
	env     *schema.Env
	foreign photo   // before the client or frame system that is running
	start   photo   // before the first replay's systems
	results []photo // after each of them

	run     run
	fresh   bool  // no system of this replay has run
	checked int64 // the last tick
}

type run uint8

const (
	ordinary run = iota
	first
	second
	spoiled // the second no longer follows the first, so that it proves nothing
)

func newChecker(g *guest) *checker {
	c := &checker{guest: g, env: newEnv(), foreign: photo{world: g.inst.World, frame: foreign}, start: photo{world: g.inst.World, frame: predicted}}
	for range g.inst.Systems {
		c.results = append(c.results, c.start)
	}
	return c
}

// predicted frames what a replay works out.
func predicted(m *plan.Meta, p *plan.ComponentSpec) *schema.Schema {
	switch {
	case !m.Predicts(p):
		return nil
	case m.Mine():
		return p.ToOwner
	}
	return p.ToObservers
}

// foreign frames what only shared systems may write on this client. What it has just spawned is still its own.
func foreign(m *plan.Meta, p *plan.ComponentSpec) *schema.Schema {
	if m.ID == 0 || m.RunsLocally(p) && !m.Predicts(p) {
		return nil
	}
	return p.Lossless
}

func (c *checker) repeat() {
	now := c.mirror.Predictor.Now()
	if c.env = newEnv(); now == c.checked || !c.mirror.Prediction.Active() {
		return
	}
	c.checked = now
	for _, c.run = range []run{first, second} {
		c.fresh = true
		c.mirror.Prediction.ReplayLastTick()
	}
	c.run = ordinary
}

func (c *checker) before(system int) {
	switch {
	case c.inst.Systems[system].Type != plan.SharedSystem:
		c.foreign.take(c.env)
	case c.fresh && c.run == first:
		c.start.take(c.env)
	case c.fresh && c.run == second && len(c.start.changes(false))+len(c.start.additions()) > 0:
		c.run = spoiled
	}
	c.fresh = false
}

func (c *checker) after(system int) {
	switch result := &c.results[system]; {
	case c.inst.Systems[system].Type != plan.SharedSystem:
		for _, found := range append(c.foreign.changes(false), c.foreign.additions()...) {
			if found.component != "" { // a client may give up what it has spawned, and cannot despawn anything else
				c.accuse(Ownership, system, found)
			}
		}
	case c.run == first:
		result.take(c.env)
	case c.run == second:
		// With the first run's values back in place, the next system is judged on its own.
		for _, found := range append(result.changes(true), result.additions()...) {
			if c.accuse(Repeatable, system, found); found.field == "" {
				c.run = spoiled
			}
		}
	}
}

func (c *checker) accuse(rule Rule, system int, found change) {
	o := Offence{
		Peer: c.client.ID(), Rule: rule, Tick: c.inst.Pass.Tick, Entity: ecs.NetID(found.id),
		Component: found.component, Field: found.field, First: found.photographed, Second: found.existing,
	}
	o.System, o.Source = describe(c.inst.Systems[system])
	o.tidy()
	if entry := c.line.offence(o); entry != nil {
		entry.Count++
	}
}

package ecs

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/codec/pack"
	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

const maxTickRate = 240

type compiler struct {
	*plan.Plan
	declared []*declaration // beside Plan.Components
	// unfinished is the work on parts that must wait until all of them are known.
	unfinished []func()
	errs       []error
}

// compile checks a game and gives wire ids to what it declares. They come from
// sorted names, since the order of declaration may differ between two builds.
func compile(g *Game) (*plan.Plan, error) {
	c := &compiler{Plan: &plan.Plan{Name: g.name, Systems: g.systems, LocalResources: g.resources}, errs: slices.Clone(g.mistakes)}
	c.setRates(g.rates.withDefaults())
	c.addComponents(g.components)
	c.addKinds(g.kinds)
	for _, finish := range c.unfinished {
		finish()
	}
	c.addMessages(g.messages)
	if err := errors.Join(c.errs...); err != nil {
		return nil, fmt.Errorf("%w %q:\n%w", ErrDeclaration, g.name, err)
	}
	c.describe()
	c.listComponentTypes()
	return c.Plan, nil
}

func (c *compiler) listComponentTypes() {
	types := []donburi.IComponentType{plan.MetaType, plan.PendingOwnerType, plan.LocalType, plan.GlobalType}
	for _, component := range c.Components {
		types = append(types, component.Type)
	}
	for _, k := range c.Kinds[1:] {
		types = append(types, k.Tag)
		types = append(types, slices.Concat(k.Local[:]...)...)
	}
	c.ComponentTypes = types
}

func (c *compiler) failf(format string, args ...any) {
	c.errs = append(c.errs, fmt.Errorf(format, args...))
}

func (r rates) withDefaults() rates {
	r.tick = cmp.Or(r.tick, 60)
	r.send = cmp.Or(r.send, min(30, r.tick))
	r.clientSend = cmp.Or(r.clientSend, max(r.send, r.leastClientSend()))
	return r
}

func (r rates) leastClientSend() int { return (r.tick + 11) / 12 }

func (c *compiler) setRates(r rates) {
	c.TickRate, c.SendRate, c.ClientSendRate = r.tick, r.send, r.clientSend
	switch least := r.leastClientSend(); {
	case r.tick < 1 || r.tick > maxTickRate:
		c.failf("TickRate(%d) must be from 1 to %d", r.tick, maxTickRate)
	case r.send < 1 || r.send > r.tick:
		c.failf("SendRate(%d) must be from 1 to the tick rate, %d", r.send, r.tick)
	case r.clientSend < least || r.clientSend > r.tick:
		c.failf("ClientSendRate(%d) must be from %d, a twelfth of the tick rate, to %d", r.clientSend, least, r.tick)
	}
}

func (c *compiler) index(t donburi.IComponentType, d plan.Declared) {
	if missing := int(t.Id()) + 1 - len(c.ByID); missing > 0 {
		c.ByID = append(c.ByID, make([]plan.Declared, missing)...)
	}
	c.ByID[t.Id()] = d
}

func (c *compiler) addComponents(declared []*declaration) {
	nameless := new(plan.Kind)
	c.Kinds = []*plan.Kind{nameless}
	c.declared = slices.SortedStableFunc(slices.Values(declared), func(a, b *declaration) int { return cmp.Compare(a.name, b.name) })
	for i, d := range c.declared {
		switch {
		case c.Lookup(d.typ).Component != nil:
			c.failf("%s is registered twice; keep one registration", d.name)
		case d.name == "":
			c.failf("a component of type %s has no name; give it one with ecs.Name", d.typ.Typ())
		case i > 0 && c.declared[i-1].name == d.name:
			c.failf("two components are called %s; give one of them another name with ecs.Name", d.name)
		}
		component := &plan.Component{Type: d.typ, Name: d.name, Index: i, Resource: d.resource}
		c.Components = append(c.Components, component)
		c.index(d.typ, plan.Declared{Component: component})
		nameless.Specs = append(nameless.Specs, c.spec(d.name, i, d.rules))
	}
}

func (c *compiler) addKinds(kinds []*kind) {
	for _, k := range slices.SortedStableFunc(slices.Values(kinds), func(a, b *kind) int { return cmp.Compare(a.Name, b.Name) }) {
		if k.Name == c.Kinds[len(c.Kinds)-1].Name {
			c.failf("kind %q needs a name of its own", k.Name)
		}
		if k.ClientSpawnLimit < 0 {
			c.failf("kind %s is ClientSpawned(%d); give it a limit above 0", k.Name, k.ClientSpawnLimit)
		}
		k.Index, k.Specs = len(c.Kinds), slices.Clone(c.Kinds[0].Specs)
		c.Kinds = append(c.Kinds, &k.Kind)
		c.index(k.Tag, plan.Declared{Kind: &k.Kind})
		for _, t := range k.Has {
			if c.Lookup(t).Component == nil {
				c.failf("kind %s has %s, which is not a component of this game; register it, "+
					"or attach it with ServerHas, OwnerHas or OthersHave", k.Name, t.Name())
			}
		}
		for _, t := range slices.Concat(k.Local[:]...) {
			if c.Lookup(t).Component != nil {
				c.failf("kind %s attaches %s as local, but it is replicated; list it in Has", k.Name, t.Name())
			}
		}
		for _, o := range k.overrides {
			if component := c.Lookup(o.component).Component; component != nil {
				i := component.Index
				k.Specs[i] = c.spec(k.Name+": "+component.Name, i, c.declared[i].with(o.opts))
			}
		}
	}
}

// spec compiles component i under the given rules.
func (c *compiler) spec(label string, i int, r rules) *plan.ComponentSpec {
	d := c.declared[i]
	p := &plan.ComponentSpec{Component: c.Components[i], Authority: r.authority, Audience: r.audience, Predicted: r.predicted, Latest: r.latest}
	if problem := d.contradiction(r); problem != "" {
		c.failf("%s %s", label, problem)
	}
	if judge := r.validator.judge; judge != nil {
		p.Validate = func(e *donburi.Entry, proposed *schema.Value, seconds float32) bool {
			return judge(d.typ, e, proposed, seconds)
		}
	}

	t := d.typ.Typ()
	if t == reflect.TypeFor[donburi.Tag]() {
		t = reflect.TypeFor[struct{}]() // its text is only its name
	}
	failed := false
	compile := func(o schema.Options) *schema.Schema {
		o.Name, o.Tags, o.Reference = d.name, r.tags, reflect.TypeFor[donburi.Entity]()
		s, err := schema.Compile(t, o)
		if err != nil && !failed {
			if d.registered && strings.Contains(err.Error(), `net:"-"`) {
				err = fmt.Errorf(`%w; where the type cannot be edited, give the tag with ecs.Field(path, "-")`, err)
			}
			c.errs, failed = append(c.errs, err), true
		}
		return s
	}
	p.Lossless = compile(schema.Options{Exact: true})
	p.Floats = plan.FloatsOf(p.Lossless)
	c.unfinished = append(c.unfinished, func() {
		c.tune(label, p, r.tunes)
		// Whoever may run a value forward must get it without loss.
		anyone := p.Interactive || p.Simulate != nil
		p.ToObservers = compile(schema.Options{Audience: schema.Others, Exact: anyone})
		switch r.authority {
		case plan.Input:
			p.Audience, p.FromOwner = schema.Owner, compile(schema.Options{Untrusted: true})
		case plan.Client:
			p.FromOwner = compile(schema.Options{Exact: true, Untrusted: true})
			p.ToOwner = p.FromOwner
		default:
			p.ToOwner = compile(schema.Options{Audience: schema.Owner, Exact: anyone || p.Predicted})
		}
	})
	for _, f := range p.Lossless.Fields() {
		switch {
		case (f.Pressed || f.Summed) && !d.input:
			c.failf("%s is tagged pressed or summed, which only an input's fields can be; declare %s with ecs.Input", f.Name, label)
		case f.Audience != schema.Everyone && d.input, f.Audience == schema.Others && r.authority == plan.Client:
			c.failf("%s is written by its owner, so it cannot take that audience; drop owner or others from its tag", f.Name)
		}
	}
	return p
}

func (c *compiler) tune(label string, p *plan.ComponentSpec, tunes []plan.Option) {
	for _, tune := range tunes {
		if err := tune(c.Plan, p); err != nil {
			c.failf("%s: %w", label, err)
		}
	}
	switch {
	case p.Predicted && p.Authority != plan.Server && p.Simulate == nil:
		c.failf("%s is Predicted, which needs ServerAuthoritative or systems.Simulate; a client already runs ahead with what it writes itself", label)
	case p.RewindWindow > 0 && (p.Latest || p.ShowsNewest || p.Authority == plan.Simulated && (p.Simulate == nil || p.Predicted)):
		c.failf("%s is LagCompensated, but the server cannot know what clients show of it; leave it Interpolated", label)
	}
	c.LagCompensated = c.LagCompensated || p.RewindWindow > 0
}

// contradiction says what is wrong with the rules for d, if anything.
func (d *declaration) contradiction(r rules) string {
	switch {
	case r.misgiven != "":
		return r.misgiven
	case r.ownerships > 1:
		return "has more than one ownership; keep one"
	case d.input && (r.ownerships > 0 || r.predicted || r.audience != schema.Everyone || len(r.tunes) > 0):
		return "is an input, which takes only the options Name and Field"
	case d.resource && (r.authority != plan.Server || r.predicted || r.audience != schema.Everyone):
		return "is a resource, which has no owner; leave it ServerAuthoritative and for everyone, or declare it with ecs.LocalResource"
	case r.audience == schema.Others && (r.predicted || r.authority == plan.Client):
		return "is OthersOnly, but its owner must have it to predict or write it; drop OthersOnly"
	case r.validator.judge != nil && r.authority != plan.Client:
		return "has a validator, which needs ClientAuthoritative"
	case r.validator.judge != nil && r.validator.typ != d.typ.Typ():
		return fmt.Sprintf("has a validator for %s; it must take an ecs.Write[%s]", r.validator.typ, d.typ.Typ())
	}
	return ""
}

func (c *compiler) addMessages(messages []*message) {
	type route struct {
		plan.Delivery
		name string
	}
	var routes []route
	for i, m := range slices.SortedStableFunc(slices.Values(messages), func(a, b *message) int { return cmp.Compare(a.Name, b.Name) }) {
		var err error
		if m.Packed, err = pack.Inspect(m.Type, reflect.TypeFor[donburi.Entity]()); err == nil {
			m.Untrusted = new(*m.Packed)
			m.Untrusted.Finite = true
		}
		switch {
		case m.Name == "":
			c.failf("a message of type %s has no name; give it one with ecs.Name", m.Type)
		case i > 0 && c.Messages[i-1].Name == m.Name:
			c.failf("two messages are called %s; give one of them another name with ecs.Name", m.Name)
		case err != nil:
			c.failf("message %s cannot be encoded: %w", m.Name, err)
		case !slices.Contains(deliveries, m.delivery):
			c.failf("message %s has %s; use one of Ordered, Unordered, Unreliable or Sequenced", m.Name, m.delivery)
		case m.channel != "" && m.Delivery != plan.Ordered:
			c.failf("message %s is %s, so it waits for no other; drop its Channel", m.Name, m.delivery)
		}
		r := route{m.Delivery, m.channel}
		if m.Delivery == plan.Sequenced {
			r.name = m.Name
		}
		if m.Index, m.Channel = i, slices.Index(routes, r); m.Channel < 0 {
			m.Channel, routes, c.Channels = len(routes), append(routes, r), append(c.Channels, m.Delivery)
		}
		c.Messages = append(c.Messages, &m.Message)
	}
}

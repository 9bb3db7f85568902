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

const (
	maxTickRate = 240
	// A shared input carries its values for the next 1/upcomingPerSecond seconds. That is about how early inputs reach a server.
	upcomingPerSecond = 12
)

// compiler builds a plan from a game's declarations, and collects every mistake in them.
type compiler struct {
	*plan.Plan
	declared   []*componentDecl // by Component.Index
	secondPass []func()         // finishes each spec, once all components and kinds are known
	errs       []error
}

// compile checks a game and gives wire ids to what it declares. The ids follow
// the sorted names, since the order of declaration may differ between two builds.
func compile(g *Game) (*plan.Plan, error) {
	c := &compiler{Plan: &plan.Plan{Name: g.name, Systems: g.systems, LocalResources: g.localResources}, errs: slices.Clone(g.mistakes)}
	c.ComponentTypes = []donburi.IComponentType{
		plan.MetaType, plan.PendingOwnerType, plan.LocalType, plan.GlobalType, plan.DormantType, plan.PendingDormancyType,
	}
	c.ComponentTypes = append(c.ComponentTypes, g.localResources...)
	c.setRates(g.settings.withDefaults())
	c.setVersion(g.settings)
	c.addComponents(g.components)
	c.addKinds(g.kinds)
	c.finishSpecs()
	c.addHierarchy()
	c.checkSharedInputs()
	if c.PredictsOthers && g.settings.clientSend == 0 {
		c.ClientSendRate = c.TickRate // so that clients run less far ahead, and have less to guess
	}
	c.addMessages(g.messages)
	if err := errors.Join(c.errs...); err != nil {
		return nil, fmt.Errorf("%w %q:\n%w", ErrDeclaration, g.name, err)
	}
	c.describe()
	c.Bridge = &bridge{game: g, own: c.Plan}
	return c.Plan, nil
}

// finishSpecs runs the second pass over the specs that have been compiled since it last ran.
func (c *compiler) finishSpecs() {
	for _, finish := range c.secondPass {
		finish()
	}
	c.secondPass = nil
}

func (c *compiler) failf(format string, args ...any) {
	c.errs = append(c.errs, fmt.Errorf(format, args...))
}

func (s gameSettings) withDefaults() gameSettings {
	s.tick = cmp.Or(s.tick, 60)
	s.send = cmp.Or(s.send, min(30, s.tick))
	s.clientSend = cmp.Or(s.clientSend, max(s.send, s.minClientSend()))
	return s
}

// minClientSend is a twelfth of the tick rate, rounded up.
func (s gameSettings) minClientSend() int { return (s.tick + 11) / 12 }

func (c *compiler) setRates(s gameSettings) {
	c.TickRate, c.SendRate, c.ClientSendRate = s.tick, s.send, s.clientSend
	switch lowest := s.minClientSend(); {
	case s.tick < 1 || s.tick > maxTickRate:
		c.failf("TickRate(%d) must be from 1 to %d", s.tick, maxTickRate)
	case s.send < 1 || s.send > s.tick:
		c.failf("SendRate(%d) must be from 1 to the tick rate, %d", s.send, s.tick)
	case s.clientSend < lowest || s.clientSend > s.tick:
		c.failf("ClientSendRate(%d) must be from %d, a twelfth of the tick rate, to %d", s.clientSend, lowest, s.tick)
	}
}

func (c *compiler) addType(t donburi.IComponentType, d plan.Declared) {
	if missing := int(t.Id()) + 1 - len(c.ByID); missing > 0 {
		c.ByID = append(c.ByID, make([]plan.Declared, missing)...)
	}
	c.ByID[t.Id()] = d
	c.ComponentTypes = append(c.ComponentTypes, t)
}

// addComponents also adds the nameless kind, whose specs have the options that each component was declared with.
func (c *compiler) addComponents(declared []*componentDecl) {
	nameless := new(plan.Kind)
	c.Kinds = []*plan.Kind{nameless}
	c.declared = slices.SortedStableFunc(slices.Values(declared), func(a, b *componentDecl) int { return cmp.Compare(a.name, b.name) })
	for i, d := range c.declared {
		switch {
		case c.Lookup(d.typ).Component != nil:
			c.failf("%s is registered twice; keep one registration", d.name)
		case d.name == "":
			c.failf("a component of type %s has no name; give it one with ecs.Name", d.typ.Typ())
		case i > 0 && c.declared[i-1].name == d.name:
			c.failf("two components are called %s; give one of them another name with ecs.Name", d.name)
		}
		component := &plan.Component{Type: d.typ, Name: d.name, Index: i, Resource: d.resource, Layer: d.layer}
		c.Components = append(c.Components, component)
		c.addType(d.typ, plan.Declared{Component: component})
		nameless.Specs = append(nameless.Specs, c.compileSpec(d.name, i, d.settings))
	}
}

func (c *compiler) addKinds(kinds []*kindDecl) {
	for _, k := range slices.SortedStableFunc(slices.Values(kinds), func(a, b *kindDecl) int { return cmp.Compare(a.Name, b.Name) }) {
		if k.Name == c.Kinds[len(c.Kinds)-1].Name {
			c.failf("kind %q needs a name of its own", k.Name)
		}
		if k.ClientSpawnLimit < 0 {
			c.failf("kind %s is ClientSpawned(%d); give it a limit above 0", k.Name, k.ClientSpawnLimit)
		}
		k.Index = len(c.Kinds)
		k.Specs = slices.Clone(c.Kinds[0].Specs)
		c.Kinds = append(c.Kinds, &k.Kind)
		c.addType(k.Tag, plan.Declared{Kind: &k.Kind})
		for _, t := range k.Has {
			if t == plan.GlobalType {
				c.failf("kind %s has systems.Global, which is for the server alone; attach it with ServerHas", k.Name)
			} else if c.Lookup(t).Component == nil {
				c.failf("kind %s has %s, which is not a component of this game; register it, "+
					"or attach it with ServerHas, OwnerHas or OthersHave", k.Name, t.Name())
			}
		}
		for _, t := range slices.Concat(k.Local[:]...) {
			if c.Lookup(t).Component != nil {
				c.failf("kind %s attaches %s as local, but it is replicated; list it in Has", k.Name, t.Name())
			}
			c.ComponentTypes = append(c.ComponentTypes, t)
		}
		for _, o := range k.overrides {
			if component := c.Lookup(o.component).Component; component != nil {
				i := component.Index
				k.Specs[i] = c.compileSpec(k.Name+": "+component.Name, i, c.declared[i].with(o.opts))
			}
		}
	}
}

func (c *compiler) addMessages(messages []*messageDecl) {
	// Messages with the same key share a channel.
	type channelKey struct {
		plan.Delivery
		name string
	}
	var channels []channelKey
	for i, m := range slices.SortedStableFunc(slices.Values(messages), func(a, b *messageDecl) int { return cmp.Compare(a.Name, b.Name) }) {
		packed, err := pack.Compile(m.Type, reflect.TypeFor[donburi.Entity]())
		if err == nil {
			m.Packed, m.Untrusted = packed, new(*packed)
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
		key := channelKey{m.Delivery, m.channel}
		if m.Delivery == plan.Sequenced {
			key.name = m.Name // so that it is never dropped for a later message of another type
		}
		if !slices.Contains(channels, key) {
			channels = append(channels, key)
			c.Channels = append(c.Channels, m.Delivery)
		}
		m.Index, m.WireIndex, m.Channel = i, i, slices.Index(channels, key)
		c.Messages = append(c.Messages, &m.Message)
	}
	c.OnWire = c.Messages
}

// compileSpec compiles component i with the given settings. Label names it in errors.
// The spec is complete only after the second pass, since an option of package systems may refer to another component.
func (c *compiler) compileSpec(label string, i int, s settings) *plan.ComponentSpec {
	d := c.declared[i]
	spec := &plan.ComponentSpec{Component: c.Components[i], Authority: s.authority, Audience: s.audience, Predicted: s.predicted, Latest: s.latest}
	spec.PredictedByAll = s.predictedByAll
	if s.shared {
		spec.UpcomingTicks, spec.Latest = max(c.TickRate/upcomingPerSecond, 2), true
	}
	if problem := d.contradiction(s); problem != "" {
		c.failf("%s %s", label, problem)
		spec.PredictedByAll, spec.Predicted, spec.UpcomingTicks = false, false, 0 // or later checks would report the same mistake in other words
	}
	if accept := s.validator.accept; accept != nil {
		spec.Validate = func(e *donburi.Entry, proposed *schema.Value, seconds float32) bool {
			return accept(d.typ, e, proposed, seconds)
		}
	}

	t := d.typ.Typ()
	if t == reflect.TypeFor[donburi.Tag]() {
		t = reflect.TypeFor[struct{}]() // a tag's string is only its name, which need not travel
	}
	failed := false // the schemas would all report the same mistakes, so only the first does
	compileSchema := func(o schema.Options) *schema.Schema {
		o.Name, o.Tags, o.Reference = d.name, s.tags, reflect.TypeFor[donburi.Entity]()
		compiled, err := schema.Compile(t, o)
		if err != nil && !failed {
			if d.registered && strings.Contains(err.Error(), `net:"-"`) {
				err = fmt.Errorf(`%w; where the type cannot be edited, give the tag with ecs.Field(path, "-")`, err)
			}
			if strings.Contains(err.Error(), "no exported fields") {
				err = fmt.Errorf("%w; if each side is to have its own, use ecs.LocalResource or an undeclared donburi component", err)
			}
			c.errs = append(c.errs, err)
			failed = true
		}
		return compiled
	}
	spec.Lossless = compileSchema(schema.Options{Exact: true})
	spec.Floats = plan.FloatsOf(spec.Lossless)
	c.secondPass = append(c.secondPass, func() {
		c.applySystemOptions(label, spec, s.systemOptions)
		// A client that may run a value forward must get it without loss.
		anyClientRuns := spec.AnyClientRuns()
		spec.ToObservers = compileSchema(schema.Options{Audience: schema.Others, Exact: anyClientRuns})
		switch s.authority {
		case plan.Input:
			if !spec.IsSharedInput() {
				spec.Audience = schema.Owner
			}
			spec.FromOwner = compileSchema(schema.Options{Untrusted: true})
		case plan.ClientAuthoritative:
			spec.FromOwner = compileSchema(schema.Options{Exact: true, Untrusted: true})
			spec.ToOwner = spec.FromOwner
		default:
			spec.ToOwner = compileSchema(schema.Options{Audience: schema.Owner, Exact: anyClientRuns || spec.Predicted})
		}
	})
	for n, f := range spec.Lossless.Fields() {
		if f.Pressed || f.Summed {
			spec.PressedOrSummed = append(spec.PressedOrSummed, &spec.Lossless.Fields()[n])
		}
		switch {
		case (f.Pressed || f.Summed) && !d.input:
			c.failf("%s is tagged pressed or summed, which only an input's fields can be; declare %s with ecs.Input", f.Name, label)
		case f.Audience != schema.Everyone && d.input, f.Audience == schema.Others && s.authority == plan.ClientAuthoritative:
			c.failf("%s is written by its owner, so it cannot take that audience; drop owner or others from its tag", f.Name)
		}
	}
	return spec
}

// applySystemOptions applies the options of package systems, and checks the result against the spec's other options.
func (c *compiler) applySystemOptions(label string, spec *plan.ComponentSpec, options []plan.Option) {
	for _, option := range options {
		if err := option(c.Plan, spec); err != nil {
			c.failf("%s: %w", label, err)
		}
	}
	switch {
	case spec.PredictedByAll && spec.Authority != plan.ServerAuthoritative:
		c.failf("%s is PredictedByAll, which needs ServerAuthoritative; with systems.Simulate, Predicted has every client predict it", label)
	case spec.PredictedByAll && spec.RewindWindow > 0:
		c.failf("%s is PredictedByAll, so clients do not show it in the past; drop LagCompensated", label)
	case spec.Predicted && spec.Authority != plan.ServerAuthoritative && spec.Simulate == nil:
		c.failf("%s is Predicted, which needs ServerAuthoritative or systems.Simulate; a client already runs ahead with what it writes itself", label)
	case spec.RewindWindow > 0 && (spec.Latest || spec.ShowsNewest || spec.Authority == plan.ClientSimulated && (spec.Simulate == nil || spec.Predicted)):
		c.failf("%s is LagCompensated, but the server cannot know what clients show of it; leave it Interpolated", label)
	}
	c.PredictsOthers = c.PredictsOthers || spec.PredictedByAll
	c.HasFamilies = c.HasFamilies || spec.Parent != nil
	c.LagCompensated = c.LagCompensated || spec.RewindWindow > 0
	affectsInterest := spec.Position != nil || spec.InterestGroup != nil || spec.Parent != nil || spec.Importance > 0
	c.HasInterestRules = c.HasInterestRules || affectsInterest
}

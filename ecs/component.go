package ecs

import (
	"maps"
	"reflect"
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// Component declares a new replicated component, named after T. Its exported fields travel as their
// `net` tags say, which [github.com/oyako-net/oyako/codec] lists. Without options it
// is [ServerAuthoritative] and [Interpolated].
func Component[T any](g *Game, opts ...Option) *donburi.ComponentType[T] {
	c := newType[T]()
	g.declare(c, rules{}.with(opts))
	return c
}

// Register is [Component] for a component type that exists already, and returns
// it. [Field] gives tags to a type whose source cannot be edited.
func Register[T any](g *Game, c *donburi.ComponentType[T], opts ...Option) *donburi.ComponentType[T] {
	g.declare(c, rules{}.with(opts)).registered = true
	return c
}

// Tag declares a replicated component that holds no data. It takes the options of a [Component].
func Tag(g *Game, name string, opts ...Option) *donburi.ComponentType[donburi.Tag] {
	return Register(g, newTag(name), opts...)
}

// Input declares what a player does each tick. The owner of an entity writes it,
// the server and that owner's prediction read it, and nobody else has it.
// Its fields need no tags; one with a step is rounded to it on both sides. It takes the options [Name] and [Field].
//
// An input belongs to an entity, not to a player: one who owns two entities with it writes each on its own.
//
// A field is held unless its tag says pressed or summed. A pressed field is true
// for exactly one tick after a frame set it, a summed one adds up what frames
// wrote since the last tick, and when an input is lost only held fields repeat.
func Input[T any](g *Game, opts ...Option) *donburi.ComponentType[T] {
	c := newType[T]()
	g.declare(c, rules{authority: plan.Input}.with(opts)).input = true
	return c
}

type declaration struct {
	typ             donburi.IComponentType
	input, resource bool
	registered      bool // its type may be beyond editing
	rules
}

func (g *Game) declare(c donburi.IComponentType, r rules) *declaration {
	g.mustBeOpen("component " + c.Name())
	if r.name == "" {
		r.name = c.Name()
	}
	d := &declaration{typ: c, rules: r}
	g.components = append(g.components, d)
	return d
}

// rules are the options of a component, gathered.
type rules struct {
	name       string
	authority  plan.Authority
	ownerships int    // how many were given
	flags      Flag   // those that were given
	misgiven   string // what is wrong with an option itself
	audience   schema.Audience
	predicted  bool
	latest     bool
	tags       map[string]string
	validator  validator
	tunes      []plan.Option
}

type validator struct {
	typ   reflect.Type
	judge func(c donburi.IComponentType, e *donburi.Entry, proposed *schema.Value, seconds float32) bool
}

func (r rules) with(opts []Option) rules {
	r.tags, r.tunes, r.ownerships, r.flags, r.misgiven = maps.Clone(r.tags), slices.Clone(r.tunes), 0, 0, ""
	// An ownership starts afresh, wherever it stands in the list.
	for _, opt := range opts {
		if _, ok := opt.(Ownership); ok {
			r.predicted, r.validator = false, validator{}
		}
	}
	for _, opt := range opts {
		if opt == nil {
			r.misgiven = nilOption
			continue
		}
		if tune, ok := opt.(plan.HasPrivate[plan.Option]); ok {
			r.tunes = append(r.tunes, plan.Unwrap(tune))
		}
		opt.apply(&r)
	}
	return r
}

// Write is an owner's change to a ClientAuthoritative component, before it takes effect.
type Write[T any] struct {
	Entry *donburi.Entry
	// Old is the value that the server holds.
	Old T
	// New is the owner's value, already within its declared ranges. The validator may change it.
	New *T
	// Seconds is the game time since the owner's last write or the last overrule, up to 1.
	Seconds float32
}

// Validate has the server judge each write to a ClientAuthoritative component.
// Returning false rejects the write. After a rejection or a change to New, the owner is overruled.
func Validate[T any](accept func(Write[T]) bool) Option {
	judge := func(c donburi.IComponentType, e *donburi.Entry, proposed *schema.Value, seconds float32) bool {
		return accept(Write[T]{e, donburi.GetValue[T](e, c), schema.As[T](proposed), seconds})
	}
	return optionFunc(func(r *rules) { r.validator = validator{reflect.TypeFor[T](), judge} })
}

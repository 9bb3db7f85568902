package ecs

import (
	"maps"
	"reflect"
	"slices"
	"unsafe"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/plan"
	"github.com/oyako-net/oyako/internal/schema"
)

// Component declares a new replicated component, named after T. Its exported
// fields travel as their `net` tags say; see package codec. Without options it
// is [ServerAuthoritative] and [Interpolated].
func Component[T any](g *Game, opts ...Option) *donburi.ComponentType[T] {
	return Register(g, newType[T](), opts...)
}

// Register is [Component] for a component type that exists already, and returns
// it. [Field] gives tags to a type whose source cannot be edited.
func Register[T any](g *Game, c *donburi.ComponentType[T], opts ...Option) *donburi.ComponentType[T] {
	g.declare(c, rules{}.with(opts))
	return c
}

// Tag declares a replicated component that holds no data.
func Tag(g *Game, name string, opts ...Option) *donburi.ComponentType[donburi.Tag] {
	return Register(g, newTag(name), opts...)
}

// Input declares what a player does each tick. The owner of an entity writes it,
// the server and that owner's prediction read it, and nobody else has it.
// Its fields need no tags; one with a step is rounded to it on both sides.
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
	ownerships int // how many were given
	audience   schema.Audience
	predicted  bool
	latest     bool
	tags       map[string]string
	validator  validator
	tunes      []plan.Tune
}

type validator struct {
	typ   reflect.Type
	judge func(c donburi.IComponentType, e *donburi.Entry, proposed unsafe.Pointer, seconds float32) bool
}

func (r rules) with(opts []Option) rules {
	r.tags, r.tunes, r.ownerships = maps.Clone(r.tags), slices.Clone(r.tunes), 0
	// An ownership starts afresh, wherever it stands in the list.
	for _, opt := range opts {
		if _, ok := opt.(Ownership); ok {
			r.predicted, r.validator = false, validator{}
		}
	}
	for _, opt := range opts {
		if tune, ok := opt.(plan.Doorway[plan.Tune]); ok {
			r.tunes = append(r.tunes, plan.Open(tune))
		}
		opt.apply(&r)
	}
	return r
}

// Option is a setting of a component. Package systems has more.
type Option interface{ apply(*rules) }

type optionFunc func(*rules)

func (f optionFunc) apply(r *rules) { f(r) }

// Ownership says who writes a component.
type Ownership uint8

const (
	// ServerAuthoritative components are written by the server and sent to clients.
	ServerAuthoritative = Ownership(plan.Server)

	// ClientAuthoritative components are written by the entity's owner, or by the
	// server while it has none, and passed on to everyone else. The server overrules
	// an owner by writing the component anywhere but in a shared system.
	ClientAuthoritative = Ownership(plan.Client)

	// ClientSimulated components are sent once, when the entity comes into view.
	// From then on each client writes its own. The server has a copy too, which
	// is what a later viewer starts from. With systems.Simulate they are
	// corrected whenever the server's value departs from what clients compute.
	ClientSimulated = Ownership(plan.Simulated)
)

func (o Ownership) apply(r *rules) {
	r.authority = plan.Authority(o)
	r.ownerships++
}

// Flag is an [Option] that takes no value.
type Flag uint8

const (
	// Predicted makes the owner run a ServerAuthoritative component ahead of the
	// server, through the shared systems, and correct it when the server disagrees.
	// With systems.Simulate it makes every client do so.
	Predicted Flag = iota + 1
	// Interpolated shows a component slightly in the past, blended between snapshots. It is the default.
	Interpolated
	// Latest shows a component as soon as it arrives, without blending.
	Latest
	// OwnerOnly sends a component to the entity's owner alone.
	OwnerOnly
	// OthersOnly sends a component to everyone but the entity's owner.
	OthersOnly
)

func (f Flag) apply(r *rules) {
	switch f {
	case Predicted:
		r.predicted = true
	case Interpolated, Latest:
		r.latest = f == Latest
	case OwnerOnly:
		r.audience = schema.Owner
	case OthersOnly:
		r.audience = schema.Others
	}
}

// Name sets the name under which both sides know a component, where its type's name will not do.
func Name(name string) Option { return optionFunc(func(r *rules) { r.name = name }) }

// Field gives a field a `net` tag in place of its own. The path is like "Pos" or
// "Pos.X", or empty for the whole component; the tag "-" keeps a field local.
func Field(path, tag string) Option {
	return optionFunc(func(r *rules) {
		if r.tags == nil {
			r.tags = map[string]string{}
		}
		r.tags[path] = tag
	})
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
	judge := func(c donburi.IComponentType, e *donburi.Entry, proposed unsafe.Pointer, seconds float32) bool {
		return accept(Write[T]{e, donburi.GetValue[T](e, c), (*T)(proposed), seconds})
	}
	return optionFunc(func(r *rules) { r.validator = validator{reflect.TypeFor[T](), judge} })
}

package ecs

import (
	"cmp"
	"maps"
	"reflect"
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// Component declares a new replicated component, named after T. Its exported fields are sent as their
// `net` tags say; [github.com/oyako-net/oyako/codec] lists the tags. Without options it
// is [ServerAuthoritative] and [Interpolated].
func Component[T any](g *Game, opts ...Option) *donburi.ComponentType[T] {
	c := newType[T]()
	g.declare(c, settings{}.with(opts))
	return c
}

// Register is like [Component] for a donburi component type that exists already, and returns that type.
// If the source of T cannot be edited, give its fields their tags with [Field].
func Register[T any](g *Game, c *donburi.ComponentType[T], opts ...Option) *donburi.ComponentType[T] {
	plan.MustBeComponents("Register", []donburi.IComponentType{c})
	g.declare(c, settings{}.with(opts)).registered = true
	return c
}

// Tag declares a replicated component that holds no data. It takes the options of a [Component].
func Tag(g *Game, name string, opts ...Option) *donburi.ComponentType[donburi.Tag] {
	return Register(g, newTag(name), opts...)
}

// Input declares what a player does each tick. The owner of an entity writes the input.
// The server and that owner's prediction read it. No other client has it, unless it is [Shared].
// Its fields need no tags. A field whose tag has a step is rounded to that step on both sides.
// An input takes only the options [Name], [Field] and [Shared].
//
// An input belongs to an entity, not to a player. A player who owns two such entities writes each one's input separately.
//
// There are three types of field:
//   - A field tagged pressed is true for exactly one tick after a frame has set it.
//   - A field tagged summed adds up what frames have written since the last tick.
//   - Any other field is held. When an input is lost, only the held fields repeat.
func Input[T any](g *Game, opts ...Option) *donburi.ComponentType[T] {
	c := newType[T]()
	g.declare(c, settings{authority: plan.Input}.with(opts)).input = true
	return c
}

// ResourceType is a value of which each world has exactly one.
type ResourceType[T any] struct{ component *donburi.ComponentType[T] }

// Resource declares a replicated value of which each world has one, starting as zero. The server writes it, and every client
// receives it. It takes those options of a [Component] that say how it is sent and shown. It has no owner.
func Resource[T any](g *Game, opts ...Option) *ResourceType[T] {
	c := newType[T]()
	g.declare(c, settings{}.with(opts)).resource = true
	return &ResourceType[T]{c}
}

// LocalResource declares a value of which each world has its own, starting as zero.
// It is never sent, so T may be any type but an interface.
func LocalResource[T any](g *Game) *ResourceType[T] {
	c := newType[T]()
	g.mustBeOpen("resource " + c.Name())
	g.localResources = append(g.localResources, c)
	return &ResourceType[T]{c}
}

// Get returns a pointer to the world's value. Use it only from that world's goroutine.
func (r *ResourceType[T]) Get(w donburi.World) *T {
	return r.component.Get(plan.ResourceEntry(w, r.component))
}

// Component returns the component that holds the value, on an entity of its own.
func (r *ResourceType[T]) Component() *donburi.ComponentType[T] { return r.component }

// componentDecl is a component, input or resource as the game declared it.
type componentDecl struct {
	typ             donburi.IComponentType
	input, resource bool
	layer           bool // by RegisterLayer
	registered      bool // by Register, so its source may not be editable
	settings
}

func (g *Game) declare(c donburi.IComponentType, s settings) *componentDecl {
	g.mustBeOpen("component " + c.Name())
	s.name = cmp.Or(s.name, c.Name())
	d := &componentDecl{typ: c, settings: s}
	g.components = append(g.components, d)
	return d
}

// settings is the combined effect of a component's options.
type settings struct {
	name           string
	authority      plan.Authority
	audience       schema.Audience
	predicted      bool
	predictedByAll bool
	shared         bool
	latest         bool
	tags           map[string]string // from Field, by path
	validator      validator
	systemOptions  []plan.Option // from package systems; the compiler applies them

	// These find mistakes within one list of options, and start afresh for each list.
	ownerships int    // how many the list has
	flags      Flag   // those that it has
	badOption  string // what is wrong with one of them, or ""
}

// validator is the function given to Validate, without its type parameter.
type validator struct {
	typ    reflect.Type
	accept func(c donburi.IComponentType, e *donburi.Entry, proposed *schema.Value, seconds float32) bool
}

// with returns the settings after one list of options: a declaration's, or on top of those a kind's.
func (s settings) with(opts []Option) settings {
	s.tags = maps.Clone(s.tags)
	s.systemOptions = slices.Clone(s.systemOptions)
	s.ownerships, s.flags, s.badOption = 0, 0, ""
	// An ownership drops an earlier list's Predicted and Validate, wherever it stands in this list.
	for _, opt := range opts {
		if _, ok := opt.(Ownership); ok {
			s.predicted, s.predictedByAll, s.validator = false, false, validator{}
		}
	}
	for _, opt := range opts {
		if opt == nil {
			s.badOption = nilOption
			continue
		}
		if option, ok := opt.(plan.HasPrivate[plan.Option]); ok {
			s.systemOptions = append(s.systemOptions, plan.Unwrap(option))
		}
		opt.apply(&s)
	}
	return s
}

// Write is an owner's change to a ClientAuthoritative component, before it takes effect.
type Write[T any] struct {
	Entry *donburi.Entry
	// Old is the value that the server holds.
	Old T
	// New is the owner's value, already within its declared ranges. The validator may change it.
	New *T
	// Seconds is the game time since the owner last wrote the component or was overruled. It is at most 1.
	Seconds float32
}

// Validate makes the server check each write to a ClientAuthoritative component. Returning false rejects the write.
// After a rejection or a change to New, the owner is overruled: its value is replaced by the server's.
func Validate[T any](accept func(Write[T]) bool) Option {
	if accept == nil {
		return optionFunc(func(s *settings) {
			s.badOption = "is given Validate with a nil function; give it one, or drop the option"
		})
	}
	check := func(c donburi.IComponentType, e *donburi.Entry, proposed *schema.Value, seconds float32) bool {
		defer plan.MetaOf(e).Instance.HoldPanic() // a panic rejects the write
		return accept(Write[T]{e, donburi.GetValue[T](e, c), schema.As[T](proposed), seconds})
	}
	return optionFunc(func(s *settings) { s.validator = validator{reflect.TypeFor[T](), check} })
}

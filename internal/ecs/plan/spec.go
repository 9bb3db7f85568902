package plan

import (
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/column"
)

// Component is a replicated component, input or resource.
type Component struct {
	Type     donburi.IComponentType
	Name     string
	Index    int  // in Plan.Components, and so on the wire
	Resource bool // declared with ecs.Resource
	Layer    bool // declared with ecs.RegisterLayer, so it does not by itself make an entity replicated
	// Seats are the components that make this one follow a parent, by systems.Attach in any kind. They are sorted by Index.
	Seats []*Component
}

// ValueIn returns the component's value in an entry that has it.
func (c *Component) ValueIn(e *donburi.Entry) *schema.Value { return column.Get(e, c.Type) }

// NewValue returns the component's default value, outside any world.
func (c *Component) NewValue() *schema.Value { return column.New(c.Type) }

// Authority says who writes a component.
type Authority uint8

// The authorities, each with the option or declaration that selects it.
const (
	ServerAuthoritative Authority = iota // ecs.ServerAuthoritative: the server writes it
	ClientAuthoritative                  // ecs.ClientAuthoritative: the entity's owner writes it
	ClientSimulated                      // ecs.ClientSimulated: each side writes its own copy
	Input                                // ecs.Input: the owner writes it, and the server applies it at every tick
)

// ComponentSpec is a component with the options that it has in one kind.
// Kinds that do not override a component's options share one spec for it.
type ComponentSpec struct {
	*Component
	ComponentOptions
	Authority      Authority
	Audience       schema.Audience // who is sent it: ecs.OwnerOnly and ecs.OthersOnly; for an input that is not shared, its owner
	Predicted      bool            // run ahead of the server: ecs.Predicted
	PredictedByAll bool            // by every client, and not only by the owner: ecs.PredictedByAll. Predicted is then set too
	// UpcomingTicks is for how many ticks after a snapshot's that carries an input to observers. It is 0 without ecs.Shared.
	UpcomingTicks int
	Latest        bool // shown as it arrives, without interpolation: ecs.Latest

	ToObservers     *schema.Schema  // what the server sends to observers
	ToOwner         *schema.Schema  // what the server sends to the owner; nil for an input
	FromOwner       *schema.Schema  // what the owner sends; nil unless the owner writes the component
	Lossless        *schema.Schema  // every field that travels, at full precision
	Floats          []Float         // the floats among those fields, in order
	PressedOrSummed []*schema.Field // an input's pressed and summed fields

	// Validate, if set, accepts or rejects an owner's write, and may change it: ecs.Validate.
	Validate func(e *donburi.Entry, proposed *schema.Value, seconds float32) bool
}

// SchemaFor returns the schema with which the server sends the component to a role.
func (p *ComponentSpec) SchemaFor(role Role) *schema.Schema {
	if role == Owner {
		return p.ToOwner
	}
	return p.ToObservers
}

// IsSharedInput reports whether the component is an input that observers are sent too.
func (p *ComponentSpec) IsSharedInput() bool { return p.UpcomingTicks > 0 }

// AnyClientRuns reports whether an observer may run the component forward, and so must be sent it without loss.
func (p *ComponentSpec) AnyClientRuns() bool {
	return p.Interactive || p.PredictedByAll || p.Simulate != nil
}

// DependsOnRole reports whether the component's owner is shown something other than an observer is.
func (p *ComponentSpec) DependsOnRole() bool {
	return p.Predicted || p.Authority == ClientAuthoritative ||
		slices.ContainsFunc(p.Lossless.Fields(), func(f schema.Field) bool { return f.Audience != schema.Everyone })
}

// Reset gives a value the component's default.
func (p *ComponentSpec) Reset(value *schema.Value) { p.Copy(value, p.NewValue()) }

// Copy copies a value of the component, as an assignment does.
func (p *ComponentSpec) Copy(to, from *schema.Value) {
	t := p.Type.Typ()
	to.Reflect(t).Set(from.Reflect(t))
}

// NotifyApplied calls the component's systems.OnApply hook, if it has one.
func (p *ComponentSpec) NotifyApplied(e *donburi.Entry) {
	if p.OnApply != nil {
		p.OnApply(e)
	}
}

// Package plan is what ecs, systems and replication share and games must not
// see: a compiled Game, and the state of one world that runs it.
package plan

import (
	"slices"
	"time"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/column"
)

// Plan is a Game, checked and compiled. It is immutable, and shared between worlds.
type Plan struct {
	Name string
	// Rates, per second: of ticks, of the server's snapshots and of a client's datagrams.
	TickRate, SendRate, ClientSendRate int

	Components []*Component // by name
	Kinds      []*Kind      // by name, after the nameless one of entities without a kind
	Messages   []*Message   // by name
	Channels   []Delivery   // those that Messages use
	Systems    []System     // in the order in which they run

	// LocalResources are the resources that do not travel.
	LocalResources []donburi.IComponentType
	// ComponentTypes is every type that Oyako may add to an entity.
	ComponentTypes []donburi.IComponentType

	// Description lists all that two sides must agree on.
	Description []DescriptionLine

	// ByID holds each declared component and kind under its donburi id.
	ByID []Declared
	// LagCompensated says that some part is lag-compensated, so inputs carry what their player saw.
	LagCompensated bool
	// HasInterestRules says that some part has a say in who is sent its entity, or how often.
	HasInterestRules bool
}

// DescriptionLine is one line of a description.
type DescriptionLine struct{ Subject, Detail string }

// Declared is what a donburi component type is to a game: at most one of these.
type Declared struct {
	Component *Component
	Kind      *Kind
}

// Lookup says what c is to the game.
func (p *Plan) Lookup(c donburi.IComponentType) Declared {
	if id := int(c.Id()); id < len(p.ByID) {
		return p.ByID[id]
	}
	return Declared{}
}

// KindOf returns the kind of an entity with these components.
func (p *Plan) KindOf(components []donburi.IComponentType) *Kind {
	for _, c := range components {
		if kind := p.Lookup(c).Kind; kind != nil {
			return kind
		}
	}
	return p.Kinds[0]
}

// Ticks converts a duration.
func (p *Plan) Ticks(d time.Duration) float64 { return d.Seconds() * float64(p.TickRate) }

// Duration undoes Ticks.
func (p *Plan) Duration(ticks float64) time.Duration {
	return time.Duration(ticks * float64(time.Second) / float64(p.TickRate))
}

// Seconds returns the length of a tick.
func (p *Plan) Seconds() float32 { return 1 / float32(p.TickRate) }

// TickOf returns the tick at whose end a snapshot is taken.
func (p *Plan) TickOf(snapshot int64) int64 {
	return (snapshot*int64(p.TickRate) + int64(p.SendRate) - 1) / int64(p.SendRate)
}

// LastSnapshotAt returns the newest snapshot that has been taken by the end of a tick.
func (p *Plan) LastSnapshotAt(tick int64) int64 { return tick * int64(p.SendRate) / int64(p.TickRate) }

// MaxInputLead returns how many ticks ahead of the server an input is meant to arrive, at most.
func (p *Plan) MaxInputLead() int64 { return int64(max(32, p.TickRate/2)) }

// MaxPredictionTicks returns how many ticks a client may run ahead of the newest snapshot that it has.
func (p *Plan) MaxPredictionTicks() int64 { return int64(2*p.TickRate + 8) }

// Component is a replicated component, input or resource.
type Component struct {
	Type     donburi.IComponentType
	Name     string
	Index    int // in Plan.Components, and so on the wire
	Resource bool
	// Seats are the components that attach this one in some kind, by index.
	Seats []*Component
}

// ValueIn returns the component's value in an entry that has it.
func (c *Component) ValueIn(e *donburi.Entry) *schema.Value { return column.Get(e, c.Type) }

// NewValue returns the component's default value, outside any world.
func (c *Component) NewValue() *schema.Value { return column.New(c.Type) }

// Role is what a side is to an entity.
type Role uint8

// The roles. The first two are a client's, and index what the server keeps for each.
const (
	Observer Role = iota
	Owner
	ServerRole
)

// Kind is a named sort of entity.
type Kind struct {
	Name  string
	Index int
	Tag   donburi.IComponentType // nil for the nameless kind
	Specs []*ComponentSpec       // for every component, by its index

	Has   []donburi.IComponentType                 // what its entities start with on the server
	Local [ServerRole + 1][]donburi.IComponentType // what each role attaches

	// Reliable entities are seen by all who could have seen them, however short their life.
	Reliable bool
	// OutlivesOwner entities stay, as nobody's, when their owner leaves.
	OutlivesOwner bool
	// ClientSpawnLimit is how many of them one client may have spawned at a time.
	ClientSpawnLimit int
}

// ComponentsFor lists, once each, the components with which a role creates one of the kind's entities.
func (k *Kind) ComponentsFor(role Role, components []donburi.IComponentType) []donburi.IComponentType {
	var all []donburi.IComponentType
	for _, c := range slices.Concat(components, k.Has, k.Local[role], []donburi.IComponentType{MetaType}) {
		if !slices.Contains(all, c) {
			all = append(all, c)
		}
	}
	return all
}

// Package plan is what ecs, systems and replication share and games must not
// see: a compiled Game, and the state of one world that runs it.
package plan

import (
	"time"
	"unsafe"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/codec"
)

// Plan is a Game, checked and compiled. It is immutable, and shared between worlds.
type Plan struct {
	Name string
	// Rates, per second: of ticks, of the server's snapshots and of a client's datagrams.
	TickRate, SendRate, ClientSendRate int

	Components []*Component // by name
	Kinds      []*Kind      // by name, after the nameless one of entities without a kind
	// Description lists all that two sides must agree on.
	Description []Term

	// ByID holds each declared component and kind under its donburi id.
	ByID []Declared
}

// Term is one line of a description.
type Term struct{ Subject, Detail string }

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

// Ticks converts a duration.
func (p *Plan) Ticks(d time.Duration) float64 { return d.Seconds() * float64(p.TickRate) }

// TickOf returns the tick at whose end a snapshot is taken.
func (p *Plan) TickOf(snapshot int64) int64 {
	return (snapshot*int64(p.TickRate) + int64(p.SendRate) - 1) / int64(p.SendRate)
}

// SnapshotBy returns the newest snapshot that has been taken by the end of a tick.
func (p *Plan) SnapshotBy(tick int64) int64 { return tick * int64(p.SendRate) / int64(p.TickRate) }

// Component is a replicated component, input or resource.
type Component struct {
	Type     donburi.IComponentType
	Name     string
	Index    int // in Plan.Components, and so on the wire
	Resource bool
}

// Authority says who writes a component.
type Authority uint8

// The authorities: the three ownership tags, and inputs.
const (
	Server Authority = iota
	Client
	Simulated
	Input
)

// Part is a component as one kind of entity uses it.
type Part struct {
	*Component
	Authority Authority
	Audience  codec.Audience
	Predicted bool
	Latest    bool // shown as it arrives, without interpolation

	// What others are sent, what the owner is sent, what the owner sends (nil
	// unless it writes the component), and every field without loss.
	Observed, Owned, Written, Whole *codec.Schema

	// Validate, if set, judges an owner's write, and may change it.
	Validate func(e *donburi.Entry, proposed unsafe.Pointer, seconds float32) bool
}

// Role is what a side is to an entity.
type Role uint8

// The roles. The first two are a client's, and index what the server keeps for each.
const (
	Observer Role = iota
	Owner
	Host
)

// Kind is a named sort of entity.
type Kind struct {
	Name  string
	Index int
	Tag   donburi.IComponentType // nil for the nameless kind
	Parts []*Part                // for every component, by its index

	Has   []donburi.IComponentType           // what its entities start with on the server
	Local [Host + 1][]donburi.IComponentType // what each role attaches
}

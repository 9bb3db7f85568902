package plan

import (
	"iter"
	"time"

	"github.com/yohamta/donburi"
)

// MaxPredictedByAll is how many entities of others a client predicts by ecs.PredictedByAll, whose comment states it.
const MaxPredictedByAll = 256

// FirstSpectatorID is where the peer ids of a playback's or a relay's clients start. No player has one as high.
const FirstSpectatorID = 1 << 30

// Plan is an ecs.Game, checked and compiled. It is immutable, and shared between worlds.
type Plan struct {
	Name           string
	TickRate       int // ticks per second
	SendRate       int // the server's snapshots per second
	ClientSendRate int // a client's datagrams per second

	// Version is the game's, or 0 if it states none. Its server accepts clients from OldestClient to that.
	Version, OldestClient int
	Bridge                Bridge

	Components []*Component // sorted by name
	Kinds      []*Kind      // sorted by name; Kinds[0] is nameless, and stands for entities without a kind
	Messages   []*Message   // sorted by name
	// OnWire is the messages as they travel, by Message.WireIndex. It differs from Messages only after Bridge.Adopt.
	OnWire   []*Message
	Channels []Delivery // the guarantee of each channel that Messages use
	Systems  []System   // in the order in which they run

	// LocalResources are the resources that are never sent.
	LocalResources []donburi.IComponentType
	// ComponentTypes is every type that Oyako may add to an entity.
	ComponentTypes []donburi.IComponentType
	// ByID holds each declared component and kind under its donburi id. Read it with Lookup.
	ByID []Declared
	// Description lists everything that a server and a client must agree on.
	Description []DescriptionLine

	// LagCompensated says that some component has a RewindWindow, so inputs carry their player's view lag.
	LagCompensated bool
	// PredictsOthers says that some component is ecs.PredictedByAll.
	PredictsOthers bool
	// HasFamilies says that some component has systems.Parent or Attach, so that spawns say what family their entity is in.
	HasFamilies bool
	// HasInterestRules says that some component has systems.Nearby, Group, Parent, Attach or Importance.
	HasInterestRules bool
}

// DescriptionLine is one thing that two sides must agree on, such as "the tick rate", and its value in this plan.
type DescriptionLine struct{ Subject, Detail string }

// Declared is the component or the kind that a donburi component type stands for. At most one field is set.
type Declared struct {
	Component *Component
	Kind      *Kind
}

// Lookup returns the component or kind that c stands for. Both are nil if the game has not declared c.
func (p *Plan) Lookup(c donburi.IComponentType) Declared {
	if id := int(c.Id()); id < len(p.ByID) {
		return p.ByID[id]
	}
	return Declared{}
}

// SpecsOf yields the spec, in a kind, of each of the types that is a replicated component.
func (p *Plan) SpecsOf(kind *Kind, types []donburi.IComponentType) iter.Seq[*ComponentSpec] {
	return func(yield func(*ComponentSpec) bool) {
		for _, t := range types {
			if c := p.Lookup(t).Component; c != nil && !yield(kind.Specs[c.Index]) {
				return
			}
		}
	}
}

// KindOf returns the kind of an entity with these components, or the nameless kind if none of them is a kind's tag.
func (p *Plan) KindOf(components []donburi.IComponentType) *Kind {
	for _, c := range components {
		if kind := p.Lookup(c).Kind; kind != nil {
			return kind
		}
	}
	return p.Kinds[0]
}

// Ticks converts a duration to a number of ticks.
func (p *Plan) Ticks(d time.Duration) float64 { return d.Seconds() * float64(p.TickRate) }

// Duration converts a number of ticks to a duration.
func (p *Plan) Duration(ticks float64) time.Duration {
	return time.Duration(ticks * float64(time.Second) / float64(p.TickRate))
}

// TickSeconds returns the length of one tick.
func (p *Plan) TickSeconds() float32 { return 1 / float32(p.TickRate) }

// TickOfSnapshot returns the tick at whose end a snapshot is taken.
func (p *Plan) TickOfSnapshot(snapshot int64) int64 {
	return (snapshot*int64(p.TickRate) + int64(p.SendRate) - 1) / int64(p.SendRate)
}

// LastSnapshotAt returns the newest snapshot that has been taken by the end of a tick.
func (p *Plan) LastSnapshotAt(tick int64) int64 { return tick * int64(p.SendRate) / int64(p.TickRate) }

// MaxInputLead returns the most ticks by which an input is meant to arrive before the server needs it.
func (p *Plan) MaxInputLead() int64 { return int64(max(32, p.TickRate/2)) }

// MaxPredictionTicks returns how many ticks a client may run ahead of the newest snapshot that it has.
func (p *Plan) MaxPredictionTicks() int64 { return int64(4*p.TickRate + 8) }

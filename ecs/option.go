package ecs

import (
	"fmt"
	"math/bits"

	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// Option is a setting of a component. Package systems has more.
type Option interface{ apply(*rules) }

type optionFunc func(*rules)

func (f optionFunc) apply(r *rules) { f(r) }

const nilOption = "has an option that is nil; drop it"

// Ownership is an [Option] that says who writes a component. A component has exactly one.
type Ownership uint32

const (
	// ServerAuthoritative components are written by the server and sent to clients.
	ServerAuthoritative Ownership = 1 << iota

	// ClientAuthoritative components are written by the entity's owner, or by the
	// server while it has none, and passed on to everyone else. The server overrules
	// an owner by writing the component anywhere but in a shared system.
	ClientAuthoritative

	// ClientSimulated components are sent once, when the entity comes into view.
	// From then on each client writes its own. The server has a copy too, which
	// is what a later viewer starts from. With systems.Simulate they are
	// corrected whenever the server's value departs from what clients compute.
	ClientSimulated
)

func (o Ownership) apply(r *rules) {
	if o == 0 || o >= ClientSimulated<<1 {
		r.misgiven = fmt.Sprintf("has the unknown Ownership(%d); use ServerAuthoritative, ClientAuthoritative or ClientSimulated", o)
		return
	}
	r.authority = [...]plan.Authority{plan.Server, plan.Client, plan.Simulated}[bits.TrailingZeros32(uint32(o))]
	r.ownerships += bits.OnesCount32(uint32(o))
}

// Flag is a set of options that take no value. Flags may be listed, or joined with |.
type Flag uint32

const (
	// Predicted makes the owner run a ServerAuthoritative component ahead of the
	// server, through the shared systems, and correct it when the server disagrees.
	// With systems.Simulate it makes every client do so.
	Predicted Flag = 1 << iota
	// Interpolated shows a component slightly in the past, blended between snapshots,
	// to all who do not predict it. It is the default.
	Interpolated
	// Latest shows a component as soon as it arrives, without blending.
	Latest
	// OwnerOnly sends a component to the entity's owner alone.
	OwnerOnly
	// OthersOnly sends a component to everyone but the entity's owner.
	OthersOnly
)

func (f Flag) apply(r *rules) {
	const displays, audiences = Interpolated | Latest, OwnerOnly | OthersOnly
	switch r.flags |= f; {
	case f&^(Predicted|displays|audiences) != 0:
		r.misgiven = fmt.Sprintf("has the unknown Flag(%d); use Predicted, Interpolated, Latest, OwnerOnly or OthersOnly", f)
	case r.flags&displays == displays:
		r.misgiven = "is both Interpolated and Latest; keep one"
	case r.flags&audiences == audiences:
		r.misgiven = "is both OwnerOnly and OthersOnly; keep one, or neither to send it to everyone"
	}
	r.predicted = r.predicted || f&Predicted != 0
	if f&displays != 0 {
		r.latest = f&Latest != 0
	}
	if f&OwnerOnly != 0 {
		r.audience = schema.Owner
	} else if f&OthersOnly != 0 {
		r.audience = schema.Others
	}
}

// NameOption is what [Name] returns.
type NameOption interface {
	Option
	MessageOption
}

// Name sets the name under which both sides know a component, message or request, where its type's name will not do.
func Name(name string) NameOption { return naming(name) }

type naming string

func (n naming) apply(r *rules)            { r.name = string(n) }
func (n naming) applyToMessage(m *message) { m.Name = string(n) }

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

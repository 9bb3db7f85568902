package ecs

import (
	"fmt"
	"math/bits"

	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// Option is a setting of a component. Package systems has more.
type Option interface{ apply(*settings) }

type optionFunc func(*settings)

func (f optionFunc) apply(s *settings) { f(s) }

// nilOption ends the error for a nil option.
const nilOption = "has an option that is nil; drop it"

// Ownership is an [Option] that says who writes a component. A component has exactly one.
type Ownership uint32

const (
	// ServerAuthoritative components are written by the server and sent to clients.
	ServerAuthoritative Ownership = 1 << iota

	// ClientAuthoritative components are written by the entity's owner, and passed on to everyone else.
	// The server writes them while the entity has no owner. It can also overrule an
	// owner, by writing the component anywhere but in a shared system.
	ClientAuthoritative

	// ClientSimulated components are sent once, when the entity comes into view. From then on each client
	// writes its own copy. The server has a copy too, which is what it sends to clients that see the entity later.
	// With systems.Simulate, clients are corrected whenever the server's value departs from what they compute.
	ClientSimulated
)

func (o Ownership) apply(s *settings) {
	if o == 0 || o >= ClientSimulated<<1 {
		s.badOption = fmt.Sprintf("has the unknown Ownership(%d); use ServerAuthoritative, ClientAuthoritative or ClientSimulated", o)
		return
	}
	s.authority = [...]plan.Authority{plan.ServerAuthoritative, plan.ClientAuthoritative, plan.ClientSimulated}[bits.TrailingZeros32(uint32(o))]
	s.ownerships += bits.OnesCount32(uint32(o))
}

// Flag is a set of options that take no value. Flags may be listed, or joined with |.
type Flag uint32

const (
	// Predicted makes the owner run a ServerAuthoritative component ahead of the
	// server, through the shared systems, and correct it when the server disagrees.
	// With systems.Simulate it makes every client do so.
	Predicted Flag = 1 << iota
	// Interpolated shows a component slightly in the past, blended between snapshots,
	// on every client that does not predict it. It is the default.
	Interpolated
	// Latest shows a component as soon as it arrives, without blending.
	Latest
	// OwnerOnly sends a component to the entity's owner alone.
	OwnerOnly
	// OthersOnly sends a component to everyone but the entity's owner.
	OthersOnly
	// PredictedByAll makes every client that sees the entity predict a ServerAuthoritative component, whoever owns it.
	// It is for bodies that collide: see docs/physics.md. The component is sent to everyone at full precision.
	// A client predicts up to 256 such entities besides its own, and interpolates those that are further away.
	PredictedByAll
	// Shared sends an [Input] to the other clients too, as early as the server has it. Where they predict its entity, by
	// [PredictedByAll], their shared systems read it as they read their own. Every player who sees the entity learns the input.
	Shared
)

func (f Flag) apply(s *settings) {
	const displays, audiences = Interpolated | Latest, OwnerOnly | OthersOnly
	s.flags |= f
	switch {
	case f&^(Predicted|PredictedByAll|Shared|displays|audiences) != 0:
		s.badOption = fmt.Sprintf("has the unknown Flag(%d); use Predicted, Interpolated, Latest, OwnerOnly, OthersOnly, PredictedByAll or Shared", f)
	case s.flags&displays == displays:
		s.badOption = "is both Interpolated and Latest; keep one"
	case s.flags&audiences == audiences:
		s.badOption = "is both OwnerOnly and OthersOnly; keep one, or neither to send it to everyone"
	}
	s.predicted = s.predicted || f&(Predicted|PredictedByAll) != 0
	s.predictedByAll = s.predictedByAll || f&PredictedByAll != 0
	s.shared = s.shared || f&Shared != 0
	if f&displays != 0 {
		s.latest = f&Latest != 0
	}
	if f&OwnerOnly != 0 {
		s.audience = schema.Owner
	} else if f&OthersOnly != 0 {
		s.audience = schema.Others
	}
}

// NameOption is what [Name] returns.
type NameOption interface {
	Option
	MessageOption
}

// Name sets the name by which both sides know a component, message or request. The default is the name of its Go type.
func Name(name string) NameOption { return nameOption(name) }

type nameOption string

func (n nameOption) apply(s *settings)             { s.name = string(n) }
func (n nameOption) applyToMessage(m *messageDecl) { m.Name = string(n) }

// Field gives a field a `net` tag in place of its own. The path is like "Pos" or
// "Pos.X", or empty for the whole component. The tag "-" keeps a field from being sent.
func Field(path, tag string) Option {
	return optionFunc(func(s *settings) {
		if s.tags == nil {
			s.tags = map[string]string{}
		}
		s.tags[path] = tag
	})
}

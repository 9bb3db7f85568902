package plan

import (
	"reflect"
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/codec/pack"
)

// MaxMessageBytes is the most bytes that a message may encode to.
const MaxMessageBytes = 1 << 20

// Delivery is a channel's guarantee.
type Delivery uint8

// The deliveries, which the constants of the same names in package ecs describe.
const (
	Ordered Delivery = iota
	Unordered
	Unreliable
	Sequenced
)

// Reliable reports whether every message arrives.
func (d Delivery) Reliable() bool { return d <= Unordered }

// Message is a declared type of message.
type Message struct {
	Name      string
	Index     int // in Plan.Messages
	WireIndex int // in Plan.OnWire
	Channel   int // in Plan.Channels
	Delivery  Delivery
	Type      reflect.Type
	// Packed encodes what the server sends. Untrusted encodes what clients send, and rejects NaN and infinities.
	Packed, Untrusted *pack.Type
	// Deliver calls the game's handler with the message that value points to, and reports whether there was a handler.
	// It is nil for a message that only a later version has.
	// Snapshot is the number of the first snapshot that the server took after sending the message.
	Deliver func(inst *Instance, from uint32, entity *donburi.Entry, snapshot int64, value reflect.Value) bool
}

// AddressType says how an Address selects its recipients.
type AddressType uint8

// The types of address. Sending to the zero value fails.
const (
	ToServer AddressType = iota + 1
	ToPeer
	ToAllBut // every player but Peer, which may be 0
	ToEntity // from the server, every player who sees Entity but Peer; from a client, the server
)

// Address says who gets a message. It is the content of an ecs.Address.
type Address struct {
	Type   AddressType
	Peer   uint32
	Entity donburi.Entity
	ID     uint32 // the entity's network id, if it had one when the address was made
}

// AsSent returns one of Messages as it travels.
func (p *Plan) AsSent(m *Message) *Message {
	if m.Index < len(p.OnWire) && p.OnWire[m.Index] == m {
		return m
	}
	return p.OnWire[slices.IndexFunc(p.OnWire, func(sent *Message) bool { return sent.Name == m.Name })]
}

package plan

import (
	"reflect"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/codec/pack"
)

// MaxMessage is the most bytes that a message may encode to.
const MaxMessage = 1 << 20

// Delivery is what a channel promises, in the order of package link's.
type Delivery uint8

// The deliveries.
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
	Name     string
	Index    int // in Plan.Messages
	Channel  int // in Plan.Channels
	Delivery Delivery
	Type     reflect.Type
	// Packed is for what the server sends; Untrusted, for what clients do, takes no NaN or infinity.
	Packed, Untrusted *pack.Type
	// Deliver hands a pointer to a value to its handler, and reports whether there was one.
	// Snapshot is the first that the server took after sending it.
	Deliver func(inst *Instance, from uint32, entity *donburi.Entry, snapshot int64, value reflect.Value) bool
}

// AddressType is a sort of address.
type AddressType uint8

// The sorts of address. The zero one is none.
const (
	ToServer AddressType = iota + 1
	ToPeer
	ToAllBut // all, if the peer is 0
	ToEntity // whoever sees it, but the peer
)

// Address says who gets a message.
type Address struct {
	Type   AddressType
	Peer   uint32
	Entity donburi.Entity
	ID     uint32 // the entity's, if it had one when the address was made
}

package ecs

import (
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// Address says who gets a message. A client may use [ToServer] and [ToEntity]. The server may use all but [ToServer].
type Address struct{ address plan.Address }

// ToServer addresses the server.
func ToServer() Address { return Address{plan.Address{Type: plan.ToServer}} }

// ToPeer addresses one player.
func ToPeer(id PeerID) Address { return Address{plan.Address{Type: plan.ToPeer, Peer: uint32(id)}} }

// ToOwner addresses the player who owns an entity.
func ToOwner(e *donburi.Entry) Address { return ToPeer(Owner(e)) }

// ToAll addresses every player.
func ToAll() Address { return Address{plan.Address{Type: plan.ToAllBut}} }

// ToEntity addresses a replicated entity. A client's message goes to that entity on the server.
// The server's message goes to each client that sees the entity. It is handled there once the
// entity exists, and is delayed to match the moment at which the entity is shown.
//
// To send an entity its last message, make the address before despawning it. Sending to a nil or removed entry fails.
func ToEntity(e *donburi.Entry) Address {
	if e == nil || !e.Valid() { // a removed one's storage may be another entity's
		return Address{plan.Address{Type: plan.ToEntity}}
	}
	return Address{plan.Address{Type: plan.ToEntity, Entity: e.Entity(), ID: uint32(ID(e))}}
}

// But leaves one player out of [ToAll] or [ToEntity]. With any other address, sending fails.
func (a Address) But(id PeerID) Address {
	if a.address.Type != plan.ToAllBut && a.address.Type != plan.ToEntity {
		return Address{}
	}
	a.address.Peer = uint32(id)
	return a
}

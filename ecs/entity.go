package ecs

import (
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// PeerID identifies a player for as long as the server runs. A server never gives the same one twice.
type PeerID uint32

// Nobody is the owner of an entity that belongs to no player.
const Nobody PeerID = 0

// NetID identifies an entity, and is the same on the server and on every client. Zero means no entity.
type NetID uint32

// Local is a tag that keeps an entity in a server's world from being replicated, whatever other components it has.
// Do not assign to this variable.
var Local *donburi.ComponentType[donburi.Tag] = localTag

// localTag keeps the internal package's name out of Local's documentation.
var localTag = plan.LocalType

// ID returns an entity's network id. It is 0 if the entity is not replicated, is not yet confirmed by the server, or has been removed.
//
// An entity that the server spawns has its id at once. One that was created directly in
// the server's world gets it by the next tick or snapshot.
func ID(e *donburi.Entry) NetID {
	if m := plan.LiveMeta(e); m != nil {
		return NetID(m.ID)
	}
	return 0
}

// Owner returns the player who owns an entity. It returns [Nobody] if none does, or if e is nil or has been removed.
func Owner(e *donburi.Entry) PeerID {
	if e == nil || !e.Valid() {
		return Nobody
	}
	if m := plan.MetaOf(e); m != nil {
		return PeerID(m.Owner)
	}
	if e.HasComponent(plan.PendingOwnerType) {
		return PeerID(plan.PendingOwnerType.GetValue(e))
	}
	return Nobody
}

// SetOwner hands an entity to a player, or takes it back with [Nobody]. It does nothing on a client, or to a removed entity.
//
// The entity is despawned when its owner leaves the game, unless its kind [OutlivesOwner].
// If that player has left already, this happens at the next snapshot.
// If no player has ever had the id, the owner becomes Nobody at the next snapshot.
func SetOwner(e *donburi.Entry, owner PeerID) {
	plan.MustBeEntry("SetOwner", e)
	if !e.Valid() {
		return
	}
	switch m := plan.MetaOf(e); {
	case m == nil:
		donburi.Add(e, plan.PendingOwnerType, new(uint32(owner)))
	case m.Instance == nil || m.Instance.IsServer: // Instance is still nil during donburi's OnCreate
		m.SetOwner(uint32(owner))
	}
}

// IsMine reports whether this side owns a replicated entity. The server owns what no player does.
func IsMine(e *donburi.Entry) bool {
	m := plan.LiveMeta(e)
	return m != nil && m.Mine()
}

// IsPredicted reports whether this side runs any of the entity's components ahead of the server.
func IsPredicted(e *donburi.Entry) bool {
	m := plan.LiveMeta(e)
	return m != nil && m.Predicted
}

// IsInterpolated reports whether this side shows any of the entity's components between snapshots.
func IsInterpolated(e *donburi.Entry) bool {
	m := plan.LiveMeta(e)
	return m != nil && m.Interpolated
}

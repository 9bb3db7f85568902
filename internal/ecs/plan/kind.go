package plan

import (
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/codec/schema"
)

// Role is how a side relates to an entity.
type Role uint8

// The roles. A client has one of the first two, which also index the server's per-role data.
const (
	Observer Role = iota
	Owner
	ServerRole
)

// Receives reports whether a client in this role is sent a component or field that has the given audience.
func (r Role) Receives(a schema.Audience) bool {
	return a == schema.Everyone || (a == schema.Owner) == (r == Owner)
}

// Kind is a named type of entity, declared with ecs.Kind.
type Kind struct {
	Name  string
	Index int                    // in Plan.Kinds, and so on the wire
	Tag   donburi.IComponentType // marks the kind's entities; nil for the nameless kind
	Specs []*ComponentSpec       // of every component of the game, by Component.Index

	// Has is the replicated components that its entities start with: ecs.Has and ecs.With.
	Has []donburi.IComponentType
	// Local is the local components that each role adds: ecs.OthersHave, ecs.OwnerHas and ecs.ServerHas.
	Local [ServerRole + 1][]donburi.IComponentType

	// Reliable entities reach every client that could have seen them, however short their life: ecs.Reliable.
	Reliable bool
	// OutlivesOwner entities stay, without an owner, when their owner leaves: ecs.OutlivesOwner.
	OutlivesOwner bool
	// Dormant says that its entities start dormant: ecs.Dormant.
	Dormant bool
	// ClientSpawnLimit is how many of them one client may have spawned at a time: ecs.ClientSpawned.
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

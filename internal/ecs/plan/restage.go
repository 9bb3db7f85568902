package plan

import (
	"time"

	"github.com/yohamta/donburi"
)

// FirstSpectatorID is the first peer id on a server that shows another's game, and beyond those of that game's players.
const FirstSpectatorID = 1 << 30

// LevelWitness is a Witness that also hears of each change of level, and of the end of the last.
type LevelWitness interface {
	Witness
	Entered(level string)
	Closed()
}

// Restager is a server's Driver, as recordings and relays need it.
type Restager interface {
	Driver
	Overseer
	// Each visits the replicated entities.
	Each(do func(*donburi.Entry, *Meta))
	// Warps returns a number that changes whenever an entity teleports.
	Warps(id uint32) uint8
	// Closed reports whether the server is.
	Closed() bool

	// Restage makes a new server go on from a tick, with its systems paused and clients that only watch.
	Restage(tick int64)
	// Respawn is Spawn with an id, or with another if that is not free.
	Respawn(components []donburi.IComponentType, id uint32) *donburi.Entry
	// UpdateTo is Update, but runs the ticks up to a given one, whatever the time.
	UpdateTo(now time.Time, tick int64) error
}

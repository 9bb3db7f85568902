package column

import (
	"log/slog"
	"sync"

	"github.com/yohamta/donburi"
)

const (
	// headroom is how many archetypes may appear between two calls of Reserve.
	headroom = 128
	// initialCapacity is how many archetypes a component's storage starts with room for.
	initialCapacity = 256
)

// Reservation prepares a world for archetypes that it does not have yet. The zero value is ready to use.
// It works around two bugs in donburi, each of which ends in a panic:
//
//   - An archetype that is first reached by adding or removing a component counts its rows from one too
//     high, which breaks the next Create in it. Setting each counter in advance prevents that.
//   - A component's storage doubles only once when it needs room for more archetypes, which is too little
//     for a component that first appears much later. Growing it step by step prevents that.
type Reservation struct {
	archetypes int // those below this index are prepared
}

// Reserve prepares the world for at least headroom more archetypes, which may hold any of the component
// types. It is cheap when there is nothing to do, and it also repairs a world whose counters are wrong already.
func (r *Reservation) Reserve(w donburi.World, types []donburi.IComponentType) {
	storage := w.StorageAccessor()
	if len(storage.Archetypes)+headroom <= r.archetypes {
		return
	}
	if !direct {
		warnLayout()
	}
	for end := len(storage.Archetypes) + 2*headroom; r.archetypes < end; r.archetypes++ {
		rows := 0
		if r.archetypes < len(storage.Archetypes) {
			rows = storage.Archetypes[r.archetypes].Count()
		}
		if !setRowCount(storage.Components.PushComponents, storage.Components.Move, r.archetypes, rows) {
			warnCounters()
		}
	}
	if r.archetypes <= 2*initialCapacity {
		return
	}
	for _, c := range types {
		values := storage.Components.Storage(c)
		for archetype := initialCapacity; archetype < r.archetypes; archetype *= 2 {
			grow(values.PushComponent, values.Contains, values.SwapRemove, c, archetype)
		}
	}
}

// setRowCount sets an archetype's row counter, and reports whether donburi responded as expected.
// Pushing no components raises the counter and returns it; moving a row to an archetype that never exists lowers it.
// This function and the next are generic only because donburi's types are internal.
func setRowCount[Archetype, Row ~int](push func([]donburi.IComponentType, Archetype) Row, move func(from, to Archetype), archetype, rows int) bool {
	a := Archetype(archetype)
	for row := int(push(nil, a)); row >= rows; row-- {
		move(a, -1)
	}
	next := int(push(nil, a))
	move(a, -1)
	return next == rows
}

// grow adds a value to an archetype's column and takes it out again, which makes the storage grow.
func grow[Archetype, Row ~int, Removed any](push func(donburi.IComponentType, Archetype), has func(Archetype, Row) bool,
	remove func(Archetype, Row) Removed, c donburi.IComponentType, archetype int,
) {
	a := Archetype(archetype)
	push(c, a)
	var last Row
	for has(a, last+1) {
		last++
	}
	remove(a, last)
}

var (
	warnLayout   = warnOnce("donburi lays out its storage differently than Oyako expects, so replication is several times slower")
	warnCounters = warnOnce("donburi counts rows differently than Oyako expects, so creating an entity may panic")
)

// warnOnce returns a function that logs a message at its first call. It writes to the default logger, since the
// cause is the program's build and not any one server or client.
func warnOnce(message string) func() {
	return sync.OnceFunc(func() { slog.Warn(message, "mend", "build with the version of donburi that Oyako's go.mod names") })
}

package ecs

import (
	"slices"
	"unsafe"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/plan"
)

// rowCounters cures a fault in donburi: an archetype that is first reached by
// adding or removing a component counts its rows from one too high, and the next
// Create in it panics. Setting each counter before its archetype exists prevents that.
type rowCounters struct {
	mended int // archetype indices
}

// headroom is how many archetypes may appear between two calls of mend.
const headroom = 128

// mend sets the counters of all archetypes, and of some to come. It repairs a
// world that is already at fault, and may be called on one that was mended before.
func (c *rowCounters) mend(w donburi.World) {
	storage := w.StorageAccessor()
	if len(storage.Archetypes)+headroom <= c.mended {
		return
	}
	for end := len(storage.Archetypes) + 2*headroom; c.mended < end; c.mended++ {
		rows := 0
		if c.mended < len(storage.Archetypes) {
			rows = storage.Archetypes[c.mended].Count()
		}
		setCounter(storage.Components.PushComponents, storage.Components.Move, c.mended, rows-1)
	}
}

// firstRoom is how many archetypes a component's storage starts with room for. Donburi doubles
// that only once when it needs more, so it panics on a component that first comes much later.
const firstRoom = 256

// mend keeps the world fit for headroom more archetypes.
func (t *Tick) mend() {
	site, before := t.site, t.rows.mended
	if t.rows.mend(site.World); t.rows.mended == before || t.rows.mended <= 2*firstRoom {
		return
	}
	types := []donburi.IComponentType{plan.MetaType, plan.ClaimType, plan.LocalType, plan.GlobalType}
	for _, c := range site.Components {
		types = append(types, c.Type)
	}
	for _, k := range site.Kinds[1:] {
		types = append(append(types, k.Tag), slices.Concat(k.Local[:]...)...)
	}
	for _, c := range types {
		storage := site.World.StorageAccessor().Components.Storage(c)
		for archetype := firstRoom; archetype < t.rows.mended; archetype *= 2 {
			visit(storage.PushComponent, storage.Contains, storage.SwapRemove, c, archetype)
		}
	}
}

// visit adds a value to an archetype's column and takes it out again, which makes the storage grow.
func visit[Archetype, Row ~int](push func(donburi.IComponentType, Archetype), has func(Archetype, Row) bool,
	remove func(Archetype, Row) unsafe.Pointer, c donburi.IComponentType, archetype int,
) {
	var last Row
	for push(c, Archetype(archetype)); has(Archetype(archetype), last+1); {
		last++
	}
	remove(Archetype(archetype), last)
}

// setCounter reads a counter by pushing no components, and lowers it by moving
// rows to an archetype that never exists. It is generic only because donburi's
// index types are internal.
func setCounter[Archetype, Row ~int](push func([]donburi.IComponentType, Archetype) Row, move func(from, to Archetype), archetype, last int) {
	for row := int(push(nil, Archetype(archetype))); row > last; row-- {
		move(Archetype(archetype), -1)
	}
}

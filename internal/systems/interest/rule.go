package interest

import (
	"math"
	"math/bits"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// entryBlock holds the entries of one block of entities, so that each is looked up once for all viewers.
type entryBlock struct {
	entries  [64]*donburi.Entry
	valid    uint64 // which of them have been looked up in the snapshot
	snapshot int64
}

// Ask works out a view with the game's rule, on the goroutine that owns the world. The rule is given the
// player and the root of each family that would be in view, and may hide that. A resource cannot be hidden.
func Ask[Player any](v *Viewer, rule func(Player, *donburi.Entry) bool, player Player) {
	ix, w := v.index, v.index.workspaces[0]
	if !v.ruled {
		v.visible = replace(v.visible, v.selected)
	}
	v.update(w, true)
	for _, mask := range v.selected {
		roots := mask.Bits &^ ix.families.children.blocks[mask.Block]
		mask.Bits = roots & ix.resources.blocks[mask.Block]
		waiting := roots &^ mask.Bits
		entries := ix.entriesOf(mask.Block, waiting)
		for waiting != 0 {
			var passed uint64
			passed, waiting = askAbout(ix.inst, waiting, entries, rule, player)
			mask.Bits |= passed
		}
		ix.families.addFamilies(&w.selected, mask)
	}
	for _, root := range v.required {
		ix.families.addFamilies(&w.selected, plan.VisibleMask{Block: int(root / 64), Bits: 1 << (root % 64)})
	}
	w.masks = w.selected.drain(w.masks)
	v.visible, v.before = replace(v.before, w.masks), v.visible
}

// askAbout asks about some entities of a block, and returns those that the rule has let through.
// A panic in the rule hides that entity, and leaves the rest waiting for another call.
func askAbout[Player any](inst *plan.Instance, asked uint64, entries *[64]*donburi.Entry, rule func(Player, *donburi.Entry) bool, player Player) (passed, waiting uint64) {
	defer inst.HoldPanic()
	waiting = asked
	if asked == math.MaxUint64 {
		for i, e := range entries {
			waiting <<= 1
			passed |= bit(rule(player, e)) << (i % 64)
		}
	}
	for waiting != 0 {
		i := bits.TrailingZeros64(waiting) & 63
		waiting &= waiting - 1
		passed |= bit(rule(player, entries[i])) << i
	}
	return passed, 0
}

// entriesOf returns a block's entries, of which at least the wanted ones are valid.
func (ix *Index) entriesOf(block int, wanted uint64) *[64]*donburi.Entry {
	if block >= len(ix.entries) {
		ix.entries = extend(ix.entries, block+1)
	}
	b := &ix.entries[block]
	if b.snapshot != ix.snapshot {
		b.snapshot, b.valid = ix.snapshot, 0
	}
	for missing := wanted &^ b.valid; missing != 0; missing &= missing - 1 {
		i := bits.TrailingZeros64(missing)
		b.entries[i] = ix.inst.World.Entry(ix.entities[block*64+i])
	}
	b.valid |= wanted
	return &b.entries
}

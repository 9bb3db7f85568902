package interest

import (
	"math"
	"math/bits"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// Viewer works out one player's view. Once all viewers are prepared, different workers may use different viewers at once.
type Viewer struct {
	index   *Index
	visible []plan.VisibleMask

	// Rebuild and Prepare fill these for each snapshot.
	required   []uint32    // the entities that it owns or watches, which nothing hides from it
	viewpoints []point     // the positions of those
	groups     []*[]uint32 // the members of each group in which it owns an entity
}

// workspace is one worker's scratch space for Select.
type workspace struct {
	previous []uint64 // by block: the viewer's last view. It is all zero between calls
	selected indexSet
	near     neighbourList
	masks    []plan.VisibleMask
}

// Visible returns the entities that the last Select chose, by ascending block.
func (v *Viewer) Visible() []plan.VisibleMask { return v.visible }

// Prepare must follow each Rebuild. The viewer sees the watched entities, and sees from their
// positions, as it does with its own. Prepare reads the world, which Select does only for a rule.
func (v *Viewer) Prepare(watched []donburi.Entity) {
	ix := v.index
	for _, e := range watched {
		if index, ok := ix.indexOf(e); ok {
			v.required = append(v.required, index)
			if ix.entities[index].radius > 0 {
				v.viewpoints = append(v.viewpoints, ix.entities[index].position)
			}
		}
	}
}

// Select works out what Visible returns. The view rule, which may be nil, is
// asked about the root of each family that would be in view, and may hide it.
func (v *Viewer) Select(worker int, rule func(*donburi.Entry) bool) {
	ix, w := v.index, v.index.workspaces[worker]
	selected := &w.selected
	selected.grow(len(ix.entities))
	if len(w.previous) < len(selected.blocks) {
		w.previous = make([]uint64, cap(selected.blocks))
	}
	for _, mask := range v.visible {
		w.previous[mask.Block] = mask.Bits
	}
	selected.addAll(ix.unfiltered)
	for _, members := range v.groups {
		for _, index := range *members {
			selected.add(index)
		}
	}
	for _, viewpoint := range v.viewpoints {
		for _, g := range ix.grids {
			g.query(viewpoint, w)
		}
	}
	for _, mask := range v.visible {
		w.previous[mask.Block] = 0
	}

	// So far each entity was selected on its own. Keep only the roots, each with its family.
	if rule != nil || len(ix.children) > 0 {
		w.masks = selected.drain(w.masks[:0])
		for _, mask := range w.masks {
			for mask.Bits != 0 {
				ix.addFamilies(selected, &mask, rule)
			}
		}
	}
	for _, index := range v.required {
		if root := ix.entities[index].root; !selected.has(root) {
			ix.addFamily(selected, root)
		}
	}
	w.masks = selected.drain(w.masks[:0])
	if len(w.masks) > cap(v.visible) {
		v.visible = make([]plan.VisibleMask, 2*len(w.masks))
	}
	v.visible = append(v.visible[:0], w.masks...)
}

// addFamilies selects the family of each root in a mask, unless the rule hides it. A resource cannot be hidden.
// It clears the bits that it has dealt with. A panic in the rule hides that entity, and leaves the rest for another call.
func (ix *Index) addFamilies(selected *indexSet, mask *plan.VisibleMask, rule func(*donburi.Entry) bool) {
	if rule != nil {
		defer ix.inst.HoldPanic()
	}
	for mask.Bits != 0 {
		index := uint32(mask.Block*64 + bits.TrailingZeros64(mask.Bits))
		mask.Bits &= mask.Bits - 1
		e := &ix.entities[index]
		if e.root != index {
			continue
		}
		if rule != nil && e.entry == nil {
			e.entry = ix.inst.World.Entry(e.entity)
		}
		if rule == nil || e.resource || rule(e.entry) {
			ix.addFamily(selected, index)
		}
	}
}

func (ix *Index) addFamily(selected *indexSet, root uint32) {
	for next := root + 1; next != 0; next = ix.entities[next-1].next {
		selected.add(next - 1)
	}
}

// Weight returns how much an entity matters to the viewer: its importance,
// which falls to a quarter as its root moves from the nearest viewpoint to the radius.
func (v *Viewer) Weight(index uint32) float32 {
	e := &v.index.entities[index]
	root := &v.index.entities[e.root]
	if root.radius == 0 || len(v.viewpoints) == 0 {
		return e.importance
	}
	nearest := root.radius * root.radius
	for _, viewpoint := range v.viewpoints {
		if d := viewpoint.squaredDistance(root.position); d < nearest {
			nearest = d
		}
	}
	return e.importance / (1 + 3*float32(math.Sqrt(float64(nearest)))/root.radius)
}

package interest

import (
	"math"
	"slices"

	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// This file judges entities by their distance, and says for how long each verdict must hold.
//
// A viewer's travel is a bound on how much any entity's distance from it can have changed since its last query. At each
// snapshot it grows by the furthest that a viewpoint has moved, plus the furthest that any entity has. An entity that
// would raise that bound too much is said to have jumped, and is treated like a new one.
//
// A verdict's slack is the travel that it would take to change it. A query lists the entities with less slack than the skin.
// Until the travel reaches the skin, only those can cross the edge of the view, each once its slack is used up.
// Simulations of molecules know this as a Verlet list.

const (
	skinsPerRadius = 8
	stepsPerSkin   = 8
	// rounding is the share by which distances are widened or narrowed, to be on the safe side of float32's errors.
	rounding = 1.0 / (1 << 14)
)

// skinFor returns a game's skin, which follows its shortest radius.
func skinFor(p *plan.Plan) float32 {
	radius := math.Inf(1)
	for _, kind := range p.Kinds {
		for _, spec := range kind.Specs {
			if spec.Position != nil {
				radius = min(radius, spec.Radius)
			}
		}
	}
	return clampRadius(radius) / skinsPerRadius
}

// clampRadius keeps a radius within the range in which a float32 holds its square.
func clampRadius(radius float64) float32 { return float32(min(max(radius, 1e-18), 1e18)) }

// safeRadius returns the distance within which a selected entity stays selected.
// A view rule may hide it, and then the margin no longer holds it.
func (v *Viewer) safeRadius(g *grid) float32 {
	if v.ruled {
		return g.radius * (1 - rounding)
	}
	return g.outerRadius * (1 - rounding)
}

// innerRadius returns the distance within which an entity is selected, with more slack than the skin.
func (v *Viewer) innerRadius(g *grid) float32 { return min(g.radius, v.safeRadius(g)-v.index.skin) }

// verdict is what an entity's distance says about it.
type verdict struct {
	wasVisible bool // the margin holds only such an entity
	selected   bool
	// depth is how far inside the edge of the view it is. The first is by the grids that do not
	// select it, and so negative; the second is by those that do. It is an array so that judge need not branch.
	depth [2]float32
}

// slack returns the travel that it would take to change a verdict.
func (v *verdict) slack() float32 {
	selected := bit(v.selected)
	return v.depth[selected] * [2]float32{-1, 1}[selected]
}

// toJudge adds an entity to the workspace's indices and verdicts.
func (w *workspace) toJudge(index uint32, wasVisible bool) {
	w.indices = append(w.indices, index)
	w.verdicts = append(w.verdicts, verdict{wasVisible: wasVisible})
}

// judge completes a workspace's verdicts. Its loops neither wait for memory nor branch on distance,
// which for entities at the edge of a view the processor cannot guess.
func (v *Viewer) judge(w *workspace) {
	verdicts := w.verdicts
	for i := range verdicts {
		verdicts[i].depth = [2]float32{-v.index.skin, 0}
	}
	for _, g := range v.index.grids {
		limits := [2]float32{g.radius * g.radius, g.outerRadius * g.outerRadius} // by wasVisible
		edges := [2]float32{g.radius * (1 + rounding), v.safeRadius(g)}          // by whether this grid selects it
		for i, squared := range v.measure(g, w.indices, w) {
			e := &verdicts[i]
			within := bit(squared <= limits[bit(e.wasVisible)])
			e.selected = bit(e.selected)|within != 0
			e.depth[within] = max(e.depth[within], edges[within]-sqrt(squared))
		}
	}
}

// measure returns the squared distances of some entities from the nearest viewpoint, by their positions in a grid. A distance
// beyond the reach may be given as the reach, and one within the inner radius as up to that radius. None is NaN.
// The result is valid until the workspace's next use for this.
func (v *Viewer) measure(g *grid, indices []uint32, w *workspace) []float32 {
	w.distances = slices.Grow(w.distances[:0], len(indices))[:len(indices)]
	if len(v.viewpoints.points) == 1 {
		g.measureFrom(v.viewpoints.points[0], indices, w.distances)
		return w.distances
	}
	inner := v.innerRadius(g)
	for i, index := range indices {
		s := search{position: g.positionOf(index), is3D: g.is3D, enough: inner * inner, nearest: g.reach * g.reach}
		v.viewpoints.run(&s)
		w.distances[i] = s.nearest
	}
	return w.distances
}

// Weight returns how much an entity matters to the viewer: its importance,
// which falls to a quarter as its root moves from the nearest viewpoint to the radius.
func (v *Viewer) Weight(index uint32) float32 {
	ix := v.index
	importance, root := ix.class(index).importance, ix.families.rootOf(index)
	position, radius := ix.class(root).position(root)
	if radius == 0 || len(v.viewpoints.points) == 0 {
		return importance
	}
	s := search{position: position, is3D: true, nearest: radius * radius}
	v.viewpoints.run(&s)
	return importance / (1 + 3*sqrt(s.nearest)/radius)
}

package interest

import (
	"math"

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
	radius := math.Sqrt(math.MaxFloat32)
	for _, kind := range p.Kinds {
		for _, spec := range kind.Specs {
			if spec.Position != nil {
				radius = min(radius, spec.Radius)
			}
		}
	}
	return float32(radius / skinsPerRadius)
}

// edgeEntity is a root that only its distance can select, and that may cross the edge of a view before the next query.
type edgeEntity struct {
	index    uint32
	due      float32 // the travel at which it is to be judged again
	selected bool
}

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

// judge reports whether an entity's distance selects it, and the travel at which that may change.
func (v *Viewer) judge(index uint32, wasVisible bool) (selected bool, due float32) {
	toLeave, toEnter := float32(0), v.index.skin
	for _, g := range v.index.grids {
		if int(index) >= len(g.entries) {
			continue
		}
		inner := v.innerRadius(g)
		s := search{position: g.entries[index].position, is3D: g.is3D, enough: inner * inner, nearest: g.reach * g.reach}
		v.viewpoints.run(&s)
		switch {
		case s.nearest >= g.reach*g.reach:
		case s.nearest <= g.radius*g.radius || wasVisible && s.nearest <= g.outerRadius*g.outerRadius:
			selected = true
			toLeave = max(toLeave, v.safeRadius(g)-sqrt(s.nearest))
		default:
			toEnter = min(toEnter, sqrt(s.nearest)-g.radius*(1+rounding))
		}
	}
	if selected {
		return true, v.travel + toLeave
	}
	return false, v.travel + toEnter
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

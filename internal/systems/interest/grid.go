package interest

import (
	"math"
	"math/bits"
	"slices"

	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// point is a position. In two dimensions its last axis is 0.
type point [3]float32

func (p point) squaredDistance(o point) float32 {
	x, y, z := p[0]-o[0], p[1]-o[1], p[2]-o[2]
	return x*x + y*y + z*z
}

// gridEntry is the position of the entity with an index.
type gridEntry struct {
	position point
	index    uint32
}

// grid finds the entities near a point, for one component with systems.Nearby. Its cells are hashed into
// buckets, so the world needs no bounds. It is sorted anew for each snapshot, so moving costs nothing more.
type grid struct {
	radius, outerRadius float32 // within which an entity comes into view, and stays in view
	is3D                bool
	added               []gridEntry
	buckets             []uint32    // of each of added
	sorted              []gridEntry // by bucket
	starts              []uint32    // bucket b is sorted[starts[b]:starts[b+1]]; the number of buckets is a power of two
}

func newGrid(spec *plan.ComponentSpec) *grid {
	return &grid{radius: float32(spec.Radius), outerRadius: float32(spec.Radius + spec.Margin), is3D: len(spec.Position) == 3}
}

// cell returns the cell of a point. A cell is as wide as the outer radius.
func (g *grid) cell(p point) (c [3]int32) {
	for axis, v := range p {
		if v := math.Floor(float64(v / g.outerRadius)); math.Abs(v) < 1<<30 {
			c[axis] = int32(v)
		}
	}
	return c
}

func (g *grid) bucket(x, y, z int32) uint32 {
	return (uint32(x) + (uint32(y)*0x9e3779b1+uint32(z)*0x85ebca6b)>>7) & uint32(len(g.starts)-2)
}

// sort fills sorted and starts from added, by a counting sort.
func (g *grid) sort() {
	size := 1<<bits.Len(uint(len(g.added)/2+1)) + 1
	g.starts = slices.Grow(g.starts[:0], size)[:size]
	g.buckets = g.buckets[:0]
	clear(g.starts)
	for _, e := range g.added {
		c := g.cell(e.position)
		b := g.bucket(c[0], c[1], c[2])
		g.buckets = append(g.buckets, b)
		g.starts[b]++
	}
	for b := 1; b < size; b++ {
		g.starts[b] += g.starts[b-1]
	}
	// So far starts holds each bucket's end. Filling the bucket backwards moves that to its start.
	g.sorted = slices.Grow(g.sorted[:0], len(g.added))[:len(g.added)]
	for i, b := range g.buckets {
		g.starts[b]--
		g.sorted[g.starts[b]] = g.added[i]
	}
}

// query selects the entities within the radius of a viewpoint, and those within the outer radius that were in view before.
func (g *grid) query(viewpoint point, w *workspace) {
	depth := int32(1)
	if !g.is3D {
		viewpoint[2], depth = 0, 0
	}
	c := g.cell(viewpoint)
	for z := c[2] - depth; z <= c[2]+depth; z++ {
		for y := c[1] - 1; y <= c[1]+1; y++ {
			// Cells that are neighbours along X have consecutive buckets, unless those wrap around.
			first, last := g.bucket(c[0]-1, y, z), g.bucket(c[0]+1, y, z)
			if last != first+2 {
				for x := c[0] - 1; x < c[0]+1; x++ {
					b := g.bucket(x, y, z)
					g.addInRange(g.sorted[g.starts[b]:g.starts[b+1]], viewpoint, w)
				}
				first = last
			}
			g.addInRange(g.sorted[g.starts[first]:g.starts[last+1]], viewpoint, w)
		}
	}
}

func (g *grid) addInRange(candidates []gridEntry, viewpoint point, w *workspace) {
	radius := g.radius * g.radius
	for len(candidates) > 0 {
		batch := candidates[:min(len(candidates), len(w.near))]
		candidates = candidates[len(batch):]
		for _, e := range w.near[:listWithin(batch, viewpoint, g.outerRadius*g.outerRadius, &w.near)] {
			w.selected.addIf(e.index, bit(e.squared <= radius)|w.previous[e.index/64]>>(e.index%64)&1)
		}
	}
}

// neighbourList holds entity indices, each with the square of its distance.
type neighbourList [256]struct {
	index   uint32
	squared float32
}

// listWithin lists the candidates within a squared distance, and returns how many. It does not
// branch on distance, which the processor would guess wrong for a third of them.
func listWithin(candidates []gridEntry, viewpoint point, squared float32, near *neighbourList) (n uint) {
	ex, ey, ez := viewpoint[0], viewpoint[1], viewpoint[2]
	for i := range candidates {
		e, to := &candidates[i], &near[uint8(n)]
		x, y, z := e.position[0]-ex, e.position[1]-ey, e.position[2]-ez
		d := x*x + y*y + z*z
		to.index, to.squared = e.index, d
		n += uint(bit(d <= squared))
	}
	return n
}

func bit(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

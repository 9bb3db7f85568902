package interest

import (
	"math"
	"math/bits"
	"slices"

	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// point is a place; in the plane its last axis is 0.
type point [3]float32

func (p point) squaredDistance(o point) float32 {
	x, y, z := p[0]-o[0], p[1]-o[1], p[2]-o[2]
	return x*x + y*y + z*z
}

type placed struct {
	at    point
	index uint32
}

// grid finds the entities near a point. Its cells are hashed, so the world needs no
// bounds, and it is sorted anew for each snapshot, so moving costs nothing more.
type grid struct {
	radius, reach float32 // to come into view, and to stay
	solid         bool    // it has three dimensions
	added, sorted []placed
	buckets       []uint32 // beside added
	ends          []uint32 // in sorted, by bucket
}

func newGrid(p *plan.ComponentSpec) *grid {
	return &grid{radius: float32(p.Radius), reach: float32(p.Radius + p.Margin), solid: len(p.Position) == 3}
}

// cell returns the cell of a point. A cell is as wide as the reach.
func (g *grid) cell(p point) (c [3]int32) {
	for axis, v := range p {
		if v := math.Floor(float64(v / g.reach)); math.Abs(v) < 1<<30 {
			c[axis] = int32(v)
		}
	}
	return c
}

func (g *grid) bucket(x, y, z int32) uint32 {
	return (uint32(x) + (uint32(y)*0x9e3779b1+uint32(z)*0x85ebca6b)>>7) & uint32(len(g.ends)-2)
}

func (g *grid) sort() {
	size := 1<<bits.Len(uint(len(g.added)/2+1)) + 1
	g.ends, g.buckets = slices.Grow(g.ends[:0], size)[:size], g.buckets[:0]
	clear(g.ends)
	for _, e := range g.added {
		c := g.cell(e.at)
		b := g.bucket(c[0], c[1], c[2])
		g.buckets = append(g.buckets, b)
		g.ends[b]++
	}
	for b := 1; b < size; b++ {
		g.ends[b] += g.ends[b-1]
	}
	// Filling each bucket from its end leaves ends[b] at its start, and so ends[b+1] at its end.
	g.sorted = slices.Grow(g.sorted[:0], len(g.added))[:len(g.added)]
	for i, b := range g.buckets {
		g.ends[b]--
		g.sorted[g.ends[b]] = g.added[i]
	}
}

// look adds to what a desk has seen all that is within the radius of eye, or within reach and seen before.
func (g *grid) look(eye point, d *desk) {
	depth := int32(1)
	if !g.solid {
		eye[2], depth = 0, 0
	}
	c := g.cell(eye)
	for z := c[2] - depth; z <= c[2]+depth; z++ {
		for y := c[1] - 1; y <= c[1]+1; y++ {
			// Cells that are neighbours along X have consecutive buckets, unless those wrap around.
			first, last := g.bucket(c[0]-1, y, z), g.bucket(c[0]+1, y, z)
			if last != first+2 {
				for x := c[0] - 1; x < c[0]+1; x++ {
					b := g.bucket(x, y, z)
					g.sift(g.sorted[g.ends[b]:g.ends[b+1]], eye, d)
				}
				first = last
			}
			g.sift(g.sorted[g.ends[first]:g.ends[last+1]], eye, d)
		}
	}
}

func (g *grid) sift(candidates []placed, eye point, d *desk) {
	radius := g.radius * g.radius
	for len(candidates) > 0 {
		some := candidates[:min(len(candidates), len(d.near))]
		candidates = candidates[len(some):]
		for _, e := range d.near[:within(some, eye, g.reach*g.reach, &d.near)] {
			d.seen.addIf(e.index, bit(e.squared <= radius)|d.before[e.index/64]>>(e.index%64)&1)
		}
	}
}

// neighbours are entities with the square of their distance.
type neighbours [256]struct {
	index   uint32
	squared float32
}

// within lists the candidates that are near enough, and returns how many. It does not
// branch on distance, which the processor would guess wrong for a third of them.
func within(candidates []placed, eye point, squared float32, near *neighbours) (n uint) {
	ex, ey, ez := eye[0], eye[1], eye[2]
	for i := range candidates {
		e, to := &candidates[i], &near[uint8(n)]
		x, y, z := e.at[0]-ex, e.at[1]-ey, e.at[2]-ez
		d := x*x + y*y + z*z
		to.index, to.squared, n = e.index, d, n+uint(bit(d <= squared))
	}
	return n
}

func bit(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

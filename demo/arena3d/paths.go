package arena3d

import (
	"math"
	"sync"
)

// Bots find their way on a graph with a node at every metre of every surface that a player can stand on.

// jumpHeight is how high a ledge a bot tries to jump onto.
const jumpHeight = 1.3

type node struct {
	feet vec
	// from lists the nodes from which a step, a jump or a drop leads here, and to those that this one leads to.
	from, to []int
}

// column is a point of the floor, in whole metres.
type column struct{ x, z int }

func columnOf(p vec) column {
	return column{int(math.Round(float64(p.X))), int(math.Round(float64(p.Z)))}
}

type graph struct {
	nodes    []node
	byColumn map[column][]int // from the lowest up
}

var walkable = sync.OnceValue(func() *graph {
	g := &graph{byColumn: map[column][]int{}}
	for x := -halfWidth; x <= halfWidth; x++ {
		for z := -halfDepth; z <= halfDepth; z++ {
			g.addNodes(column{x, z})
		}
	}
	for i := range g.nodes {
		g.addEdges(i)
	}
	return g
})

// addNodes adds a node for each height at which a player can stand in a column. Jump pads get none.
func (g *graph) addNodes(c column) {
	last := float32(-1)
	for height := float32(0); height <= towerHeight+jumpHeight; height += stepHeight {
		feet := vec{X: float32(c.x), Y: height, Z: float32(c.z)}
		feet.Y, _ = groundAndCeiling(feet)
		if feet.Y > last && fits(feet) && !isOnPad(feet) {
			g.byColumn[c] = append(g.byColumn[c], len(g.nodes))
			g.nodes = append(g.nodes, node{feet: feet})
			last = feet.Y
		}
	}
}

func (g *graph) addEdges(i int) {
	here := g.nodes[i].feet
	c := columnOf(here)
	for _, next := range [...]column{{c.x + 1, c.z}, {c.x - 1, c.z}, {c.x, c.z + 1}, {c.x, c.z - 1}} {
		for _, j := range g.byColumn[next] {
			if canGo(here, g.nodes[j].feet) {
				g.nodes[i].to = append(g.nodes[i].to, j)
				g.nodes[j].from = append(g.nodes[j].from, i)
			}
		}
	}
}

// canGo reports whether a player gets from one point to another beside it, by crossing at the height of the higher.
func canGo(from, to vec) bool {
	height := max(from.Y, to.Y)
	start, end := above(flat(from), height), above(flat(to), height)
	landing, _ := groundAndCeiling(end)
	return to.Y-from.Y <= jumpHeight && fits(start) && fits(end) && landing == to.Y
}

// nodeAt returns the nearest node in or around a point's column, or -1. It prefers those at the point's own height.
func (g *graph) nodeAt(p vec) int {
	best, least := -1, float32(math.MaxFloat32)
	c := columnOf(p)
	for x := c.x - 1; x <= c.x+1; x++ {
		for z := c.z - 1; z <= c.z+1; z++ {
			for _, i := range g.byColumn[column{x, z}] {
				to := g.nodes[i].feet.Sub(p)
				if cost := flat(to).Len() + 2*abs(to.Y); cost < least && to.Y <= 2*stepHeight {
					best, least = i, cost
				}
			}
		}
	}
	return best
}

// paths holds each node's number of steps to a goal.
type paths struct{ steps, queue []int }

// setGoal fills the steps by a breadth-first search back from the goal.
func (p *paths) setGoal(goal vec) {
	g := walkable()
	p.steps, p.queue = p.steps[:0], p.queue[:0]
	for range g.nodes {
		p.steps = append(p.steps, math.MaxInt)
	}
	if start := g.nodeAt(goal); start >= 0 {
		p.steps[start] = 0
		p.queue = append(p.queue, start)
	}
	for i := 0; i < len(p.queue); i++ {
		here := p.queue[i]
		for _, before := range g.nodes[here].from {
			if p.steps[before] == math.MaxInt {
				p.steps[before] = p.steps[here] + 1
				p.queue = append(p.queue, before)
			}
		}
	}
}

// nextFrom returns the point to head for. It reports false at the goal, and where no way leads there.
func (p *paths) nextFrom(feet vec) (vec, bool) {
	g := walkable()
	here := g.nodeAt(feet)
	if here < 0 {
		return vec{}, false
	}
	best := here
	for _, next := range g.nodes[here].to {
		if p.steps[next] < p.steps[best] {
			best = next
		}
	}
	return g.nodes[best].feet, best != here
}

package interest

import "math"

// leafSize is the most viewpoints that are searched one by one.
const leafSize = 8

// viewpoints is the positions that a player sees from. Many of them are searched through a k-d tree, so that
// a search takes time by the logarithm of their number.
type viewpoints struct {
	points []point
	nodes  []treeNode // the root comes first; empty until a search needs it
	sorted []point    // the same points, in the tree's order
	// lastLeaf is the part of sorted in which the last search found enough. The next is often for a place nearby.
	lastLeaf []point
}

// treeNode is a box around the points sorted[from:to].
type treeNode struct {
	low, high point
	from, to  int32
	children  int32 // the first of two consecutive nodes, or 0 in a leaf
}

// set replaces the points, and returns the furthest that any of them is from the one whose place it takes.
// No distance to the nearest point has changed by more than that. It is infinite or NaN if nothing is known.
func (vs *viewpoints) set(points []point) (moved float32) {
	if len(points) != len(vs.points) {
		vs.points, vs.nodes = append(vs.points[:0], points...), vs.nodes[:0]
		return float32(math.Inf(1))
	}
	for i, p := range points {
		if p != vs.points[i] {
			moved = max(moved, p.squaredDistance(vs.points[i]))
			vs.points[i], vs.nodes = p, vs.nodes[:0]
		}
	}
	return sqrt(moved)
}

func sqrt(v float32) float32 { return float32(math.Sqrt(float64(v))) }

// search is one search for the viewpoint that is nearest to a position. Its distances are squared.
type search struct {
	position point
	is3D     bool
	enough   float32 // it ends once it has found one so near
	nearest  float32 // it starts at the distance beyond which none is of interest
}

func (s *search) distanceTo(p *point) float32 {
	x, y, z := s.position[0]-p[0], s.position[1]-p[1], float32(0)
	if s.is3D {
		z = s.position[2] - p[2]
	}
	return x*x + y*y + z*z
}

// distanceToBox is never more than distanceTo for a point in the box.
func (s *search) distanceToBox(n *treeNode) float32 {
	x, y, z := s.gapToBox(n, 0), s.gapToBox(n, 1), float32(0)
	if s.is3D {
		z = s.gapToBox(n, 2)
	}
	return x*x + y*y + z*z
}

// gapToBox returns the distance to a box along one axis.
func (s *search) gapToBox(n *treeNode, axis int) float32 {
	return max(n.low[axis]-s.position[axis], s.position[axis]-n.high[axis], 0)
}

func (s *search) visit(points []point) {
	for i := range points {
		if d := s.distanceTo(&points[i]); d < s.nearest {
			s.nearest = d
		}
	}
}

// run lowers a search's nearest.
func (vs *viewpoints) run(s *search) {
	if len(vs.points) <= leafSize {
		s.visit(vs.points)
		return
	}
	if len(vs.nodes) == 0 {
		vs.sorted, vs.lastLeaf = replace(vs.sorted, vs.points), nil
		vs.nodes = append(vs.nodes, treeNode{to: int32(len(vs.sorted))})
		vs.split(0)
	}
	if s.enough > 0 {
		s.visit(vs.lastLeaf)
	}
	if s.nearest > s.enough && s.distanceToBox(&vs.nodes[0]) < s.nearest {
		vs.descend(&vs.nodes[0], s)
	}
}

func (vs *viewpoints) descend(n *treeNode, s *search) {
	if n.children == 0 {
		s.visit(vs.sorted[n.from:n.to])
		if s.nearest <= s.enough {
			vs.lastLeaf = vs.sorted[n.from:n.to]
		}
		return
	}
	near, far := &vs.nodes[n.children], &vs.nodes[n.children+1]
	toNear, toFar := s.distanceToBox(near), s.distanceToBox(far)
	if toFar < toNear {
		near, far, toNear, toFar = far, near, toFar, toNear
	}
	if toNear < s.nearest {
		vs.descend(near, s)
	}
	if toFar < s.nearest && s.nearest > s.enough {
		vs.descend(far, s)
	}
}

// split finds a node's box, and halves that along its longest axis until each part is a leaf.
func (vs *viewpoints) split(node int32) {
	n := &vs.nodes[node]
	points := vs.sorted[n.from:n.to]
	n.low, n.high = bounds(points)
	if len(points) <= leafSize {
		return
	}
	longest := 0
	for axis := range n.low {
		if n.high[axis]-n.low[axis] > n.high[longest]-n.low[longest] {
			longest = axis
		}
	}
	middle, below := n.low[longest]/2+n.high[longest]/2, 0
	for i, p := range points {
		if p[longest] < middle {
			points[i], points[below] = points[below], p
			below++
		}
	}
	if below == 0 || below == len(points) {
		return
	}
	children, from, to := int32(len(vs.nodes)), n.from, n.to
	n.children = children
	vs.nodes = append(vs.nodes, treeNode{from: from, to: from + int32(below)}, treeNode{from: from + int32(below), to: to})
	vs.split(children)
	vs.split(children + 1)
}

// bounds returns the corners of the box around some points. It ignores coordinates that are NaN.
func bounds(points []point) (low, high point) {
	for axis := range low {
		lowest, highest := float32(math.Inf(1)), float32(math.Inf(-1))
		for i := range points {
			v := points[i][axis]
			if v < lowest {
				lowest = v
			}
			if v > highest {
				highest = v
			}
		}
		low[axis], high[axis] = lowest, highest
	}
	return low, high
}

package arena

import (
	"math"
	"slices"
	"sync"

	"github.com/oyako-net/oyako/demo/internal/kit"
)

// Bots find their way on a grid with a point at every metre.
const columns, rows = 2*halfWidth + 1, 2*halfHeight + 1

func pointOf(cell int) vec {
	return kit.V(float32(cell%columns-halfWidth), float32(cell/columns-halfHeight))
}

func cellOf(p vec) int {
	x, y := int(p.X+halfWidth+0.5), int(p.Y+halfHeight+0.5)
	return min(max(y, 1), rows-2)*columns + min(max(x, 1), columns-2)
}

// walkable is false along the edge, so a walkable cell has all its neighbours.
var walkable = sync.OnceValue(func() *[columns * rows]bool {
	var free [columns * rows]bool
	for cell := range free {
		free[cell] = !slices.ContainsFunc(walls, func(w box) bool { return overlap(pointOf(cell), playerRadius, w) != vec{} })
	}
	return &free
})

var neighbours = [...]int{1, -1, columns, -columns, columns + 1, columns - 1, 1 - columns, -1 - columns}

// route holds each cell's steps from a goal. Doors and crates give way, so it ignores them.
type route struct {
	steps [columns * rows]int
	queue []int
}

func (r *route) lead(goal vec) {
	for cell := range r.steps {
		r.steps[cell] = math.MaxInt
	}
	r.queue = append(r.queue[:0], cellOf(goal))
	r.steps[cellOf(goal)] = 0
	for i := 0; i < len(r.queue); i++ {
		for _, step := range neighbours[:4] {
			if next := r.queue[i] + step; walkable()[next] && r.steps[next] == math.MaxInt {
				r.steps[next] = r.steps[r.queue[i]] + 1
				r.queue = append(r.queue, next)
			}
		}
	}
}

// from returns the direction in which to go on.
func (r *route) from(p vec) vec {
	here := cellOf(p)
	best := here
	for _, step := range neighbours {
		if r.steps[here+step] < r.steps[best] {
			best = here + step
		}
	}
	return pointOf(best).Sub(p).Unit()
}

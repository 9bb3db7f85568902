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

// walkable says which cells a player fits in. No edge cell is walkable, so every walkable cell has eight neighbours.
var walkable = sync.OnceValue(func() *[columns * rows]bool {
	var free [columns * rows]bool
	for cell := range free {
		free[cell] = !slices.ContainsFunc(walls, func(w box) bool { return circlePushOut(pointOf(cell), playerRadius, w) != vec{} })
	}
	return &free
})

// neighbours are the offsets to adjacent cells: four straight, then four diagonal.
var neighbours = [...]int{1, -1, columns, -columns, columns + 1, columns - 1, 1 - columns, -1 - columns}

// flowField holds each cell's number of steps from a goal. It ignores doors and crates, since they can be moved.
type flowField struct {
	steps [columns * rows]int
	queue []int
}

// setGoal fills the field by a breadth-first search from the goal.
func (f *flowField) setGoal(goal vec) {
	for cell := range f.steps {
		f.steps[cell] = math.MaxInt
	}
	f.queue = append(f.queue[:0], cellOf(goal))
	f.steps[cellOf(goal)] = 0
	for i := 0; i < len(f.queue); i++ {
		for _, step := range neighbours[:4] {
			if next := f.queue[i] + step; walkable()[next] && f.steps[next] == math.MaxInt {
				f.steps[next] = f.steps[f.queue[i]] + 1
				f.queue = append(f.queue, next)
			}
		}
	}
}

// directionAt returns the unit vector that leads from a point toward the goal.
func (f *flowField) directionAt(p vec) vec {
	here := cellOf(p)
	best := here
	for _, step := range neighbours {
		if f.steps[here+step] < f.steps[best] {
			best = here + step
		}
	}
	return pointOf(best).Sub(p).Unit()
}

package clientworld

import "github.com/oyako-net/oyako/internal/ecs/plan"

// generations is how many ids an index has, in turn. None is 0.
const generations = 1<<(32-plan.IndexBits) - 1

// lives remembers which of an index's last 64 entities a client has had, since a ghost may come after the index has been reused.
type lives struct {
	last uint32 // an id
	had  uint64 // a bit for each generation, from last's backwards
}

// since returns by how many generations an id is later than another.
func since(earlier, id uint32) uint32 {
	return (id>>plan.IndexBits + generations - earlier>>plan.IndexBits) % generations
}

func (l *lives) add(id uint32) { l.last, l.had = id, l.had<<since(l.last, id)|1 }

func (l *lives) has(id uint32) bool { return l.had>>since(id, l.last)&1 != 0 }

package serverworld

import (
	"slices"

	"github.com/yohamta/donburi"
)

// referrers lists, for each target, the dormant entities that referred to it when they were last read.
// With it, a despawn costs nothing for the other dormant entities.
type referrers map[donburi.Entity][]referrer

// referrer is the reference entity.targets[target].
type referrer struct {
	entity *entityState
	target int
}

// target is an entity that a dormant one refers to.
type target struct {
	entity donburi.Entity
	place  int // of the reference in that entity's referrers
}

// set replaces an entity's targets, of which no two may be the same.
func (r referrers) set(e *entityState, targets []donburi.Entity) {
	if slices.EqualFunc(e.targets, targets, func(old target, t donburi.Entity) bool { return old.entity == t }) {
		return
	}
	for _, t := range e.targets {
		r.remove(t)
	}
	e.targets = e.targets[:0]
	for i, t := range targets {
		e.targets = append(e.targets, target{t, len(r[t])})
		r[t] = append(r[t], referrer{e, i})
	}
}

// remove puts the last of a target's referrers in the place of one of them.
func (r referrers) remove(t target) {
	list := r[t.entity]
	if len(list) == 1 {
		delete(r, t.entity)
		return
	}
	last := list[len(list)-1]
	list[t.place] = last
	last.entity.targets[last.target].place = t.place
	r[t.entity] = list[:len(list)-1]
}

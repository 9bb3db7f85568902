package interest

import (
	"math"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/plan"
)

// Viewer is one player's point of view. The zero value is ready to use.
type Viewer struct {
	// Sights is what it saw at the last Look.
	Sights []plan.Sight
	// Watched are entities that it sees, and looks from, besides its own.
	Watched []donburi.Entity

	serial int64 // of the survey that the rest is from
	own    []uint32
	eyes   []point
	groups []*[]uint32
}

func (v *Viewer) refresh(serial int64) {
	if v.serial != serial {
		v.serial, v.own, v.eyes, v.groups = serial, v.own[:0], v.eyes[:0], v.groups[:0]
	}
}

// Prepare completes a viewer after Take. It reads the world, which Look does only for a rule.
func (s *Survey) Prepare(v *Viewer) {
	v.refresh(s.serial)
	for _, watched := range v.Watched {
		if index, ok := s.find(watched); ok {
			if v.own = append(v.own, index); s.entities[index].radius > 0 {
				v.eyes = append(v.eyes, s.entities[index].at)
			}
		}
	}
}

// Scratch is one goroutine's room for Look. The zero value is ready to use.
type Scratch struct {
	before, seen set
	spare        []plan.Sight
}

// Look sets a viewer's Sights. The rule, which may be nil, is asked about each family that would be seen otherwise.
func (s *Survey) Look(v *Viewer, scratch *Scratch, rule func(donburi.Entity) bool) {
	before, seen := &scratch.before, &scratch.seen
	before.fit(len(s.entities))
	seen.fit(len(s.entities))
	before.addAll(v.Sights)
	seen.addAll(s.open)
	for _, members := range v.groups {
		for _, index := range *members {
			seen.add(index)
		}
	}
	for _, eye := range v.eyes {
		for _, g := range s.grids {
			g.look(eye, before, seen)
		}
	}
	scratch.spare = before.drain(scratch.spare[:0])

	if rule != nil || len(s.linked) > 0 {
		scratch.spare = seen.drain(scratch.spare[:0])
		each(scratch.spare, func(index uint32) {
			if e := &s.entities[index]; e.root == index && (rule == nil || e.resource || rule(e.entity)) {
				s.addFamily(seen, index)
			}
		})
	}
	for _, index := range v.own {
		if root := s.entities[index].root; !seen.has(root) {
			s.addFamily(seen, root)
		}
	}
	scratch.spare = seen.drain(scratch.spare[:0])
	if len(scratch.spare) > cap(v.Sights) {
		v.Sights = make([]plan.Sight, 2*len(scratch.spare))
	}
	v.Sights = append(v.Sights[:0], scratch.spare...)
}

func (s *Survey) addFamily(seen *set, root uint32) {
	for next := root + 1; next != 0; next = s.entities[next-1].next {
		seen.add(next - 1)
	}
}

// Weight returns how much an entity matters to a viewer.
func (s *Survey) Weight(v *Viewer, index uint32) float32 {
	e := &s.entities[index]
	root := &s.entities[e.root]
	if root.radius == 0 || len(v.eyes) == 0 {
		return e.importance
	}
	nearest := root.radius * root.radius
	for _, eye := range v.eyes {
		if d := eye.squaredDistance(root.at); d < nearest {
			nearest = d
		}
	}
	return e.importance / (1 + 3*float32(math.Sqrt(float64(nearest)))/root.radius)
}

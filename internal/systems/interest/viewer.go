package interest

import (
	"math"
	"math/bits"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// Viewer is one player's point of view. Once all viewers are prepared, each may be used by another worker.
type Viewer struct {
	index   *Index
	visible []plan.VisibleMask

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

// Visible returns what it saw at the last Look.
func (v *Viewer) Visible() []plan.VisibleMask { return v.visible }

// Prepare follows each Take. The viewer sees the watched entities, and looks from them, besides
// its own. Prepare reads the world, which Look does only through a rule.
func (v *Viewer) Prepare(watched []donburi.Entity) {
	s := v.index
	v.refresh(s.serial)
	for _, e := range watched {
		if index, ok := s.find(e); ok {
			if v.own = append(v.own, index); s.entities[index].radius > 0 {
				v.eyes = append(v.eyes, s.entities[index].at)
			}
		}
	}
}

// desk is one worker's room for Look.
type desk struct {
	before []uint64 // by block: what the viewer saw last time
	seen   set
	near   neighbours
	spare  []plan.VisibleMask
}

// Select works out Sights. The rule, which may be nil, is asked about each family that would be seen otherwise.
func (v *Viewer) Select(worker int, rule func(*donburi.Entry) bool) {
	s, desk := v.index, v.index.desks[worker]
	seen := &desk.seen
	if seen.fit(len(s.entities)); len(desk.before) < len(seen.blocks) {
		desk.before = make([]uint64, cap(seen.blocks))
	}
	for _, sight := range v.visible {
		desk.before[sight.Block] = sight.Bits
	}
	seen.addAll(s.open)
	for _, members := range v.groups {
		for _, index := range *members {
			seen.add(index)
		}
	}
	for _, eye := range v.eyes {
		for _, g := range s.grids {
			g.look(eye, desk)
		}
	}
	for _, sight := range v.visible {
		desk.before[sight.Block] = 0
	}

	if rule != nil || len(s.linked) > 0 {
		desk.spare = seen.drain(desk.spare[:0])
		for _, sight := range desk.spare {
			s.admit(seen, sight, rule)
		}
	}
	for _, index := range v.own {
		if root := s.entities[index].root; !seen.has(root) {
			s.addFamily(seen, root)
		}
	}
	desk.spare = seen.drain(desk.spare[:0])
	if len(desk.spare) > cap(v.visible) {
		v.visible = make([]plan.VisibleMask, 2*len(desk.spare))
	}
	v.visible = append(v.visible[:0], desk.spare...)
}

// admit adds the families of those roots in a sight that the rule, if there is one, lets through.
func (s *Index) admit(seen *set, sight plan.VisibleMask, rule func(*donburi.Entry) bool) {
	for members := sight.Bits; members != 0; members &= members - 1 {
		index := uint32(sight.Block*64 + bits.TrailingZeros64(members))
		e := &s.entities[index]
		if e.root != index {
			continue
		}
		if rule != nil && e.entry == nil {
			e.entry = s.inst.World.Entry(e.entity)
		}
		if rule == nil || e.resource || rule(e.entry) {
			s.addFamily(seen, index)
		}
	}
}

func (s *Index) addFamily(seen *set, root uint32) {
	for next := root + 1; next != 0; next = s.entities[next-1].next {
		seen.add(next - 1)
	}
}

// Weight returns how much the entity with an index matters to it.
func (v *Viewer) Weight(index uint32) float32 {
	s := v.index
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

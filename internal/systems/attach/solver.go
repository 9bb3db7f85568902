package attach

import (
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// Solver derives the attached poses of one world.
type Solver struct {
	inst   *plan.Instance
	poses  []*plan.Component // those that some seat derives
	seated []seatedEntity    // scratch: for one pose, parents first
}

// seatedEntity is an entity with a pose and a seat for it.
type seatedEntity struct {
	entry *donburi.Entry
	depth int // see Depth
}

// NewSolver returns a solver for an instance.
func NewSolver(inst *plan.Instance) *Solver {
	isNotPose := func(c *plan.Component) bool { return len(c.Seats) == 0 }
	return &Solver{inst: inst, poses: slices.DeleteFunc(slices.Clone(inst.Components), isNotPose)}
}

// Solve derives the simulation value of each attached pose from its parent's.
func (s *Solver) Solve() {
	s.Walk(InWorld, func(e *donburi.Entry, pose *plan.ComponentSpec, parent donburi.Entity) {
		if parent != donburi.Null {
			pose.NotifyApplied(e)
		}
	})
}

// Walk derives every attached pose, parents first. It calls visit for each pose whose entity has a seat for it,
// with a null parent if it is not attached. That comes after the pose is derived, and before its children are.
func (s *Solver) Walk(seats SeatSource, visit func(e *donburi.Entry, pose *plan.ComponentSpec, parent donburi.Entity)) {
	for _, pose := range s.poses {
		s.collectSeated(pose, seats)
		for _, e := range s.seated {
			spec, parent := kindOf(s.inst, e.entry).Specs[pose.Index], donburi.Null
			if e.depth > 0 {
				parent = s.derive(e.entry, spec, seats)
			}
			visit(e.entry, spec, parent)
		}
	}
}

func (s *Solver) derive(e *donburi.Entry, pose *plan.ComponentSpec, seats SeatSource) (parent donburi.Entity) {
	b := findBinding(s.inst, e, pose.Component, seats)
	if b.parent == nil {
		return donburi.Null
	}
	value := s.inst.PoseScratch.Of(pose.Component)
	b.Place(s.inst, value, pose.ValueIn(b.parent), b.seat)
	copyReplicated(pose, pose.ValueIn(e), value)
	return b.parent.Entity()
}

func (s *Solver) collectSeated(pose *plan.Component, seats SeatSource) {
	s.seated = s.seated[:0]
	for _, a := range s.inst.World.Archetypes() {
		if a.Count() == 0 || !HasSeatFor(pose, a.ComponentTypes()) {
			continue
		}
		for _, entity := range a.Entities() {
			e := s.inst.World.Entry(entity)
			s.seated = append(s.seated, seatedEntity{e, Depth(s.inst, e, pose, seats)})
		}
	}
	slices.SortFunc(s.seated, func(a, b seatedEntity) int { return a.depth - b.depth })
}

// HasSeatFor reports whether the component types include a pose, and a seat that may derive it.
func HasSeatFor(pose *plan.Component, types []donburi.IComponentType) bool {
	has := func(c *plan.Component) bool { return slices.Contains(types, c.Type) }
	return slices.ContainsFunc(pose.Seats, has) && has(pose)
}

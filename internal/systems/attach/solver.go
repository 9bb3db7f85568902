package attach

import (
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// Solver keeps attached entities in their seats.
type Solver struct {
	inst   *plan.Instance
	poses  []*plan.Component // those that some seat derives
	riders []rider
	placed plan.Values
}

type rider struct {
	entry *donburi.Entry
	depth int
}

// NewSolver returns a carrier for a world.
func NewSolver(inst *plan.Instance) *Solver {
	c := &Solver{inst: inst}
	for _, component := range inst.Components {
		if len(component.Seats) > 0 {
			c.poses = append(c.poses, component)
		}
	}
	return c
}

// Solve derives the simulation value of each attached pose from its parent's.
func (c *Solver) Solve() {
	c.Walk(InWorld, func(e *donburi.Entry, pose *plan.ComponentSpec, parent donburi.Entity) {
		if parent != donburi.Null && pose.OnApply != nil {
			pose.OnApply(e)
		}
	})
}

// Walk derives every attached pose, parents first. It then tells of each pose whose entity has a seat
// for it, with a null parent if it is free, before it goes on to the children.
func (c *Solver) Walk(view SeatSource, tell func(e *donburi.Entry, pose *plan.ComponentSpec, parent donburi.Entity)) {
	for _, pose := range c.poses {
		c.gather(pose, view)
		for _, r := range c.riders {
			spec, parent := KindOf(c.inst, r.entry).Specs[pose.Index], donburi.Null
			if r.depth > 0 {
				parent = c.place(r.entry, spec, view)
			}
			tell(r.entry, spec, parent)
		}
	}
}

func (c *Solver) place(e *donburi.Entry, pose *plan.ComponentSpec, view SeatSource) (parent donburi.Entity) {
	link, value := Find(c.inst, e, pose.Component, view), c.placed.Of(pose.Component)
	if link.Parent == nil {
		return donburi.Null
	}
	link.Place(value, pose.ValueIn(link.Parent), link.Seat)
	Assign(pose, pose.ValueIn(e), value)
	return link.Parent.Entity()
}

func (c *Solver) gather(pose *plan.Component, view SeatSource) {
	c.riders = c.riders[:0]
	for _, a := range c.inst.World.Archetypes() {
		if a.Count() == 0 || !HasSeatFor(pose, a.ComponentTypes()) {
			continue
		}
		for _, entity := range a.Entities() {
			e := c.inst.World.Entry(entity)
			c.riders = append(c.riders, rider{e, Depth(c.inst, e, pose, view)})
		}
	}
	slices.SortFunc(c.riders, func(a, b rider) int { return a.depth - b.depth })
}

// HasSeatFor reports whether components include a pose and a seat that may derive it.
func HasSeatFor(pose *plan.Component, types []donburi.IComponentType) bool {
	has := func(c *plan.Component) bool { return slices.Contains(types, c.Type) }
	return slices.ContainsFunc(pose.Seats, has) && has(pose)
}

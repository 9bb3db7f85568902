package attach

import (
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// Carrier keeps attached entities in their seats.
type Carrier struct {
	site   *plan.Site
	poses  []*plan.Component // those that some seat derives
	riders []rider
	placed Values
}

type rider struct {
	entry *donburi.Entry
	depth int
}

// New returns a carrier for a world.
func New(site *plan.Site) *Carrier {
	c := &Carrier{site: site}
	for _, component := range site.Components {
		if len(component.Seats) > 0 {
			c.poses = append(c.poses, component)
		}
	}
	return c
}

// Carry derives the simulation value of each attached pose from its parent's.
func (c *Carrier) Carry() {
	c.Walk(InWorld, func(e *donburi.Entry, pose *plan.Part, parent donburi.Entity) {
		if parent != donburi.Null && pose.Applied != nil {
			pose.Applied(e)
		}
	})
}

// Walk derives every attached pose, parents first. It then tells of each pose whose entity has a seat
// for it, with a null parent if it is free, before it goes on to the children.
func (c *Carrier) Walk(view View, tell func(e *donburi.Entry, pose *plan.Part, parent donburi.Entity)) {
	for _, pose := range c.poses {
		c.gather(pose, view)
		for _, r := range c.riders {
			part, parent := KindOf(c.site, r.entry).Parts[pose.Index], donburi.Null
			if r.depth > 0 {
				parent = c.place(r.entry, part, view)
			}
			tell(r.entry, part, parent)
		}
	}
}

func (c *Carrier) place(e *donburi.Entry, pose *plan.Part, view View) (parent donburi.Entity) {
	link, value := Find(c.site, e, pose.Component, view), c.placed.Of(pose.Component)
	if link.Parent == nil {
		return donburi.Null
	}
	link.Place(value, pose.ValueIn(link.Parent), link.Seat)
	Assign(pose, pose.ValueIn(e), value)
	return link.Parent.Entity()
}

func (c *Carrier) gather(pose *plan.Component, view View) {
	c.riders = c.riders[:0]
	for _, a := range c.site.World.Archetypes() {
		if a.Count() == 0 || !Seated(pose, a.ComponentTypes()) {
			continue
		}
		for _, entity := range a.Entities() {
			e := c.site.World.Entry(entity)
			c.riders = append(c.riders, rider{e, Depth(c.site, e, pose, view)})
		}
	}
	slices.SortFunc(c.riders, func(a, b rider) int { return a.depth - b.depth })
}

// Seated reports whether components include a pose and a seat that may derive it.
func Seated(pose *plan.Component, types []donburi.IComponentType) bool {
	has := func(c *plan.Component) bool { return slices.Contains(types, c.Type) }
	return slices.ContainsFunc(pose.Seats, has) && has(pose)
}

package hierarchy

import (
	"cmp"
	"math"
	"slices"

	"github.com/yohamta/donburi"
	"github.com/yohamta/donburi/features/transform"

	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// Games draw siblings in the order of transform.GetChildren, so that travels too.

// eachSiblings visits the children of each replicated parent that has several.
func (h *Hierarchy) eachSiblings(visit func([]*donburi.Entry)) {
	_, ofParent := privateTypes()
	for _, a := range h.inst.World.Archetypes() {
		if a.Count() == 0 || !a.Layout().HasComponent(plan.MetaType) || !a.Layout().HasComponent(ofParent) {
			continue
		}
		for _, e := range a.Entities() {
			if children, _ := transform.GetChildren(h.inst.World.Entry(e)); len(children) > 1 {
				visit(children)
			}
		}
	}
}

// writeOrders raises each link's Order above that of the sibling before it.
func (h *Hierarchy) writeOrders() {
	h.eachSiblings(func(siblings []*donburi.Entry) {
		next := uint32(0)
		for _, e := range siblings {
			if !e.Valid() || !e.HasComponent(LinkType) {
				continue
			}
			link := LinkType.Get(e)
			if link.Order < next && h.mayWriteLink(e) {
				link.Order = next
				plan.MetaOf(e).MarkChanged()
			}
			next = link.Order + 1
		}
	})
}

// readOrders sorts siblings by their links. Those without one come last.
func (h *Hierarchy) readOrders() {
	h.eachSiblings(func(siblings []*donburi.Entry) {
		if !slices.IsSortedFunc(siblings, compareOrders) {
			slices.SortStableFunc(siblings, compareOrders)
		}
	})
}

func compareOrders(a, b *donburi.Entry) int { return cmp.Compare(orderOf(a), orderOf(b)) }

func orderOf(e *donburi.Entry) uint32 {
	if !e.Valid() || !e.HasComponent(LinkType) {
		return math.MaxUint32
	}
	return LinkType.Get(e).Order
}

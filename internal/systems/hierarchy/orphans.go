package hierarchy

import (
	"slices"
	"time"

	"github.com/yohamta/donburi"
	"github.com/yohamta/donburi/features/math"
	"github.com/yohamta/donburi/features/transform"

	"github.com/oyako-net/oyako/internal/ecs/column"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// orphans holds the children whose parent has gone. Donburi would leave them pointing at a removed entry, so
// that transform.WorldPosition panics, or follows whichever entity gets that entry next.
//
// An orphan points at a stand-in instead: an entry that has the parent's last world transform, but is not valid. So the
// orphan stays in its place, transform.GetParent finds nothing, and donburi's HierarchySystem can still remove it.
type orphans struct {
	inst     *plan.Instance
	standIns donburi.World // a world of their own, so that no query of the game's finds them; nil until needed
	list     []orphan
}

type orphan struct {
	entity  donburi.Entity
	standIn donburi.Entity
	entry   *donburi.Entry // the stand-in's

	// When it lost its parent.
	tick int64
	now  time.Duration
}

// onRemove ends all of donburi's pointers to an entity that is about to be removed.
func (o *orphans) onRemove(e *donburi.Entry) {
	dropFromParent(e)
	list := childList(e)
	if list == nil {
		return
	}
	last := o.worldTransform(e)
	for _, child := range *list {
		if child.Valid() && parentOf(child) == e {
			o.add(child, last)
		}
	}
}

// add gives a child a stand-in with a world transform, in place of any parent.
func (o *orphans) add(child *donburi.Entry, parent transform.TransformData) {
	if standIn := o.standInOf(child); standIn != nil {
		transform.Transform.SetValue(standIn, parent)
		return
	}
	if o.standIns == nil {
		o.standIns = column.NewWorld()
	}
	standIn := o.standIns.Create(transform.Transform)
	entry := o.standIns.Entry(standIn.IncVersion()) // it reaches the components, but is not valid
	transform.Transform.SetValue(entry, parent)
	o.inst.ReserveArchetypes()
	pointAt(child, entry)
	o.list = append(o.list, orphan{child.Entity(), standIn, entry, o.tick(), o.inst.Now})
}

// tick returns the game's number of the last tick, which stands still in a pause.
func (o *orphans) tick() int64 { return o.inst.Pace.NumberOf(o.inst.Pass.Tick) }

// standInOf returns an orphan's stand-in, or nil for any other entity.
func (o *orphans) standInOf(e *donburi.Entry) *donburi.Entry {
	if len(o.list) == 0 {
		return nil
	}
	if parent := parentPointer(e); parent != nil && donburi.World((*parent).World) == o.standIns {
		return *parent
	}
	return nil
}

func (o *orphans) has(e *donburi.Entry) bool { return o.standInOf(e) != nil }

// worldTransform is transform.WorldPosition, WorldRotation and WorldScale, but neither panics nor goes round a circle for ever.
func (o *orphans) worldTransform(e *donburi.Entry) transform.TransformData {
	sum := transform.TransformData{LocalScale: math.NewVec2(1, 1)}
	for steps := o.inst.World.Len(); e != nil && steps >= 0 && e.HasComponent(transform.Transform); steps-- {
		local := transform.Transform.Get(e)
		sum.LocalPosition = sum.LocalPosition.Add(local.LocalPosition)
		sum.LocalRotation += local.LocalRotation
		sum.LocalScale = sum.LocalScale.Mul(local.LocalScale)
		if standIn := o.standInOf(e); standIn != nil {
			e = standIn
		} else {
			e = parentOf(e)
		}
	}
	return sum
}

// detachOverdue leaves without a parent, and in their place, the orphans that the game has had a whole tick and
// a whole frame to remove. A replicated one's values are the server's to change, so elsewhere it waits for its link.
func (o *orphans) detachOverdue(replicatedToo bool) {
	o.list = slices.DeleteFunc(o.list, func(orphan orphan) bool {
		if e, ok := plan.Entry(o.inst.World, orphan.entity); ok && o.standInOf(e) == orphan.entry {
			isOverdue := o.tick() >= orphan.tick+2 && o.inst.Now > orphan.now
			if !isOverdue || !replicatedToo && plan.MetaOf(e) != nil || !e.HasComponent(transform.Transform) {
				return false
			}
			place := o.worldTransform(e)
			o.inst.ReserveArchetypes()
			detach(e)
			transform.Transform.SetValue(e, place)
			if meta := plan.MetaOf(e); meta != nil {
				meta.MarkChanged()
			}
		}
		o.standIns.Remove(orphan.standIn)
		return true
	})
}

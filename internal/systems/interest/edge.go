package interest

import (
	"slices"

	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// edgeEntity is a root that only its distance can select, and that may cross the edge of a view before the next query.
// Every snapshot scans each viewer's list of them, so one is a single word. From its lowest bit up it has:
//
//   - the entity's index;
//   - a bit that says whether the entity is selected;
//   - the travel at which it is to be judged again, in whole parts of the skin, rounded down.
type edgeEntity uint32

const (
	selectedShift = plan.IndexBits
	dueShift      = selectedShift + 1
	partsPerSkin  = 1<<(32-dueShift) - 1
)

func (e edgeEntity) index() uint32  { return plan.Index(uint32(e)) }
func (e edgeEntity) selected() bool { return e>>selectedShift&1 != 0 }

// parts returns a travel in whole parts of the skin. It never falls as the travel rises.
func (ix *Index) parts(travel float32) uint32 {
	return uint32(min(max(int64(travel*ix.partsPerUnit), 0), partsPerSkin))
}

// newEdgeEntity returns the entry for an entity that has just been judged.
func (v *Viewer) newEdgeEntity(index uint32, verdict *verdict) edgeEntity {
	due := v.index.parts(v.travel + min(verdict.slack(), v.index.skin))
	return edgeEntity(due<<dueShift | uint32(bit(verdict.selected))<<selectedShift | index)
}

// appendIfAtEdge appends an entity that has just been judged to a list, if its slack may be used up before the next query.
func (v *Viewer) appendIfAtEdge(list []edgeEntity, index uint32, verdict *verdict) []edgeEntity {
	if v.travel+verdict.slack() > v.maxTravel {
		return list
	}
	return append(list, v.newEdgeEntity(index, verdict))
}

// listDue returns the positions in edge of the entities whose slack is used up. Its loop does not branch on that.
func (v *Viewer) listDue(w *workspace) []uint32 {
	w.due = slices.Grow(w.due[:0], len(v.edge))
	due, now, n := w.due[:len(v.edge)], v.index.parts(v.travel), 0
	for at, e := range v.edge {
		due[n] = uint32(at)
		n += int(bit(uint32(e>>dueShift) <= now))
	}
	return due[:n]
}

// judgeEdge judges the entities of edge that are due.
func (v *Viewer) judgeEdge(w *workspace) {
	due := v.listDue(w)
	if len(due) == 0 {
		return
	}
	w.indices, w.verdicts = w.indices[:0], w.verdicts[:0]
	for _, at := range due {
		e := v.edge[at]
		wasVisible := e.selected()
		if v.ruled {
			wasVisible = v.visible.has(e.index())
		}
		w.toJudge(e.index(), wasVisible)
	}
	v.judge(w)
	for i, at := range due {
		old, verdict := v.edge[at], &w.verdicts[i]
		v.edge[at] = v.newEdgeEntity(old.index(), verdict)
		if verdict.selected != old.selected() {
			v.selectFamily(old.index(), verdict.selected, w)
		}
	}
}

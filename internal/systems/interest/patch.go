package interest

import "slices"

// patch brings selected and edge up to date from the snapshot before, and leaves the change in the workspace.
// It looks only at the entities whose slack is used up, and at those that have changed.
func (v *Viewer) patch(w *workspace) {
	w.entered, w.left = w.entered[:0], w.left[:0]
	anyUndecided := len(v.index.changedList) > 0
	if anyUndecided {
		v.findChanged(w)
	}
	if !slices.Equal(v.required, w.required) {
		anyUndecided = true
		v.changeRequired(w)
	}
	if anyUndecided {
		v.edge = slices.DeleteFunc(v.edge, func(e edgeEntity) bool { return w.undecided.has(e.index()) })
	}
	v.judgeEdge(w)
	if anyUndecided {
		v.decideUndecided(w)
	}
}

// findChanged leaves undecided the changed entities that are selected, or may come to be before the next query.
func (v *Viewer) findChanged(w *workspace) {
	ix := v.index
	for _, mask := range v.selected {
		if changed := mask.Bits & ix.changed.blocks[mask.Block]; changed != 0 {
			w.undecided.addBits(mask.Block, changed)
		}
	}
	w.undecided.addAll(ix.anywhere)
	for _, number := range v.groups {
		w.undecided.addAll(ix.groups.all[number].arrived)
	}
	for _, g := range ix.grids {
		if len(g.arrived) == 0 {
			continue
		}
		arrived, _ := v.withinReach(g, &g.arrivals, w)
		for _, index := range arrived {
			w.undecided.add(index)
		}
	}
}

// changeRequired takes required from the workspace, and leaves undecided what has joined or left it.
func (v *Viewer) changeRequired(w *workspace) {
	for _, pair := range [...][2][]uint32{{v.required, w.required}, {w.required, v.required}} {
		for _, index := range pair[0] {
			if !contains(pair[1], index) {
				w.undecided.add(index)
			}
		}
	}
	v.required = append(v.required[:0], w.required...)
}

func contains(ascending []uint32, n uint32) bool {
	_, found := slices.BinarySearch(ascending, n)
	return found
}

// decideUndecided decides the roots first, since the children follow them.
func (v *Viewer) decideUndecided(w *workspace) {
	families := &v.index.families
	w.masks = w.undecided.drain(w.masks)
	w.indices, w.verdicts = w.indices[:0], w.verdicts[:0]
	for index := range w.masks.all() {
		switch {
		case families.children.has(index):
		case v.index.classOf[index] == absent:
			v.selectFamily(index, false, w)
		case v.selectsAnywhere(index):
			v.selectFamily(index, true, w)
		default:
			w.toJudge(index, v.view().has(index))
		}
	}
	v.judge(w)
	for i, index := range w.indices {
		verdict := &w.verdicts[i]
		v.selectFamily(index, verdict.selected, w)
		v.edge = v.appendIfAtEdge(v.edge, index, verdict)
	}
	for index := range w.masks.all() {
		if families.children.has(index) {
			v.selectOne(index, v.selected.has(families.rootOf(index)), w)
		}
	}
}

// selectsAnywhere reports whether a root is to be selected whatever its distance.
func (v *Viewer) selectsAnywhere(root uint32) bool {
	ix := v.index
	inGroup := func(g groupSource) bool { return contains(v.groups, g.table.byIndex[root]) }
	return ix.isUnfiltered(root) || slices.ContainsFunc(ix.class(root).groups, inGroup) || !v.ruled && contains(v.required, root)
}

// selectFamily selects a root or drops it. If that is a change, its descendants follow.
func (v *Viewer) selectFamily(root uint32, selected bool, w *workspace) {
	if v.selectOne(root, selected, w) {
		for index := range v.index.families.descendants(root) {
			v.selectOne(index, selected, w)
		}
	}
}

func (v *Viewer) selectOne(index uint32, selected bool, w *workspace) (changed bool) {
	if !v.selected.set(index, selected) {
		return false
	}
	if selected {
		w.entered.set(index, true)
	} else {
		w.left.set(index, true)
	}
	return true
}
